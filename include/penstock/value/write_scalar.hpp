#pragma once

#include <penstock/value/calendar.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/read_fast.hpp>

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

// Numbers and dates as text. Each function needs `scalar_room` bytes at `out` and returns the end of its text.
namespace penstock::detail {

inline constexpr std::size_t scalar_room = 48;

/// The eight digits of a number below 10^8, one to a byte, with the first in the lowest byte.
constexpr std::uint64_t split_digits(std::uint64_t number) {
    std::uint64_t const halves = number / 10'000 | (number % 10'000) << 32;
    std::uint64_t const hundreds = (halves * 10'486) >> 20 & 0x0000007F0000007F;
    std::uint64_t const pairs = hundreds | (halves - hundreds * 100) << 16;
    std::uint64_t const tens = (pairs * 103) >> 10 & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

inline char* put_natural(char* out, std::uint64_t number) {
    if (number >= 100'000'000) return std::to_chars(out, out + 20, number).ptr;
    std::uint64_t const digits = split_digits(number);
    int const zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
    store_word(out, (digits | '0' * each_byte) >> (8 * zeros));
    return out + 8 - zeros;
}

/// Writes any minus sign, and returns the magnitude.
inline std::uint64_t put_sign(char*& out, std::int64_t number) {
    *out = '-';
    out += number < 0 ? 1 : 0;
    return number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
}

inline char* put_integer(char* out, std::int64_t number) {
    std::uint64_t const magnitude = put_sign(out, number);
    return put_natural(out, magnitude);
}

/// Exactly `width` digits.
inline char* put_padded(char* out, std::uint64_t number, std::size_t width) {
    if (width > 8) {
        out = put_padded(out, number / 100'000'000, width - 8);
        number %= 100'000'000;
        width = 8;
    }
    store_word(out, (split_digits(number) | '0' * each_byte) >> (64 - 8 * width));
    return out + width;
}

inline char* put_decimal(char* out, std::int64_t units, std::size_t scale) {
    if (scale == 0) return put_integer(out, units);
    std::uint64_t const magnitude = put_sign(out, units);
    auto const one = static_cast<std::uint64_t>(powers_of_ten[scale]);
    out = put_natural(out, magnitude / one);
    *out = '.';
    return put_padded(out + 1, magnitude % one, scale);
}

/// A point and `width` digits (at most 8) without the zeros at their end; one digit always stays.
inline char* put_fraction(char* out, std::uint64_t number, std::size_t width) {
    std::uint64_t const digits = split_digits(number) >> (64 - 8 * width);
    *out = '.';
    store_word(out + 1, digits | '0' * each_byte);
    return out + 9 - std::countl_zero(digits | 1) / 8;
}

/// The shortest text that reads back as `value`, with ".0" after a whole number.
template <class Real>
char* put_shortest(char* out, Real value) {
    char* const end = std::to_chars(out, out + scalar_room, value).ptr;
    if (std::string_view(out, end).find_first_of(".en") != std::string_view::npos) return end;
    return std::copy_n(".0", 2, end);
}

inline char* put_real(char* out, double value) {
    // Most amounts have few decimals. With at most 15 digits, text that reads back is also the shortest.
    double const magnitude = std::fabs(value);
    if (magnitude < 1e11) {
        auto const units = static_cast<std::int64_t>(magnitude * 1e4 + 0.25);
        if (static_cast<double>(units) / 1e4 == magnitude) {
            *out = '-';
            out = put_natural(out + (std::signbit(value) ? 1 : 0), static_cast<std::uint64_t>(units) / 10'000);
            return put_fraction(out, static_cast<std::uint64_t>(units) % 10'000, 4);
        }
    }
    return put_shortest(out, std::isnan(value) ? magnitude : value);
}

inline char* put_date(char* out, civil_time const& time) {
    std::uint64_t const digits =
        split_digits(static_cast<std::uint32_t>(time.year * 10'000 + time.month * 100 + time.day));
    out = store_word(out, (digits & 0xFFFFFFFF) | (digits & 0xFFFF00000000) << 8 | 0x2D30302D30303030);
    return store_word(out, static_cast<std::uint16_t>(digits >> 48 | 0x3030));
}

inline char* put_timestamp(char* out, std::int64_t micros, char between = ' ') {
    civil_time const time = civil_time::at(micros);
    out = put_date(out, time);
    *out++ = between;
    std::uint64_t const digits =
        split_digits(static_cast<std::uint32_t>(time.hour * 10'000 + time.minute * 100 + time.second)) >> 16;
    out = store_word(out, (digits & 0xFFFF) | (digits & 0xFFFF0000) << 8 | (digits & 0xFFFF00000000) << 16 |
                              0x30303A30303A3030);
    return time.microsecond == 0 ? out : put_fraction(out, static_cast<std::uint32_t>(time.microsecond), 6);
}

/// Any cell from `boolean` to `instant`; nothing for null.
[[gnu::always_inline]] inline char* put_scalar(char* out, cell const& value) {
    switch (value.type) {
    case kind::boolean: return value.integer != 0 ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
    case kind::integer: return put_integer(out, value.integer);
    case kind::natural: return put_natural(out, static_cast<std::uint64_t>(value.integer));
    case kind::real:
        return value.size == 32 ? put_shortest(out, static_cast<float>(value.real)) : put_real(out, value.real);
    case kind::decimal: return put_decimal(out, value.integer, value.size);
    case kind::date: return put_date(out, civil_time::at(value.integer * micros_per_day));
    case kind::timestamp: return put_timestamp(out, value.integer);
    case kind::instant:
        out = put_timestamp(out, value.integer, 'T');
        *out = 'Z';
        return out + 1;
    default: return out;
    }
}

} // namespace penstock::detail
