#pragma once

#include <penstock/value/calendar.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/read_fast.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

// Numbers and dates as text. Each function needs `scalar_room` bytes at `out` and returns the end of its text.
namespace penstock::detail {

inline constexpr std::size_t scalar_room = 48;

/// The four digits of each number below 10,000, one to a byte, with the first in the lowest byte.
inline constexpr auto four_digits = [] {
    struct {
        std::uint32_t of[10'000];
    } table{};
    for (std::uint32_t i = 0; i < 10'000; ++i)
        table.of[i] = i / 1000 | (i / 100 % 10) << 8 | (i / 10 % 10) << 16 | (i % 10) << 24;
    return table;
}();

/// The same for the eight digits of a number below 10^8.
[[gnu::always_inline]] inline std::uint64_t split_digits(std::uint64_t number) {
    auto const small = static_cast<std::uint32_t>(number);
    return four_digits.of[small / 10'000] | std::uint64_t{four_digits.of[small % 10'000]} << 32;
}

[[gnu::noinline]] inline char* put_long_natural(char* out, std::uint64_t number) {
    return std::to_chars(out, out + 20, number).ptr;
}

[[gnu::always_inline]] inline char* put_natural(char* out, std::uint64_t number) {
    if (number >= 100'000'000) [[unlikely]]
        return put_long_natural(out, number);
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

[[gnu::always_inline]] inline char* put_integer(char* out, std::int64_t number) {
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

/// A point and `digits`, one to a byte, without the zeros at their end; one digit always stays.
[[gnu::always_inline]] inline char* put_fraction(char* out, std::uint64_t digits) {
    *out = '.';
    store_word(out + 1, digits | '0' * each_byte);
    return out + 9 - std::countl_zero(digits | 1) / 8;
}

/// The shortest text that reads back as `value`, with ".0" after a whole number.
template <class Real>
char* put_shortest(char* out, Real value) {
    char* const end = std::to_chars(out, out + scalar_room, value).ptr;
    if (!std::all_of(out + 1, end, [](char c) { return is_digit(c); })) return end;
    return std::copy_n(".0", 2, end);
}

[[gnu::always_inline]] inline char* put_real(char* out, double value) {
    // Most amounts have few decimals. With at most 15 digits, text that reads back is also the shortest.
    double const magnitude = std::fabs(value);
    if (magnitude < 1e11) {
        auto const units = static_cast<std::int64_t>(magnitude * 1e4 + 0.25);
        if (static_cast<double>(units) / 1e4 == magnitude) {
            *out = '-';
            out = put_natural(out + (std::signbit(value) ? 1 : 0), static_cast<std::uint64_t>(units) / 10'000);
            return put_fraction(out, four_digits.of[static_cast<std::uint64_t>(units) % 10'000]);
        }
    }
    return put_shortest(out, std::isnan(value) ? magnitude : value);
}

/// The two digits of a number below 100.
inline std::uint64_t two_digits(std::uint32_t number) { return four_digits.of[number] >> 16; }

[[gnu::always_inline]] inline char* put_date(char* out, std::int64_t days) {
    std::chrono::year_month_day const civil{std::chrono::sys_days{std::chrono::days{days}}};
    out = store_word(out, four_digits.of[int{civil.year()}] | two_digits(unsigned{civil.month()}) << 40 |
                              0x2D30302D30303030);
    return store_word(out, static_cast<std::uint16_t>(two_digits(unsigned{civil.day()}) | 0x3030));
}

inline char* put_timestamp(char* out, std::int64_t micros, char between = ' ') {
    if (!in_calendar(micros)) [[unlikely]]
        fail(cause::data, "a date lies outside the years 1 to 9999");
    auto const elapsed = static_cast<std::uint64_t>(micros - first_day * micros_per_day);
    std::uint64_t const seconds = elapsed / micros_per_second;
    auto const of_day = static_cast<std::uint32_t>(seconds % 86'400);
    out = put_date(out, static_cast<std::int64_t>(seconds / 86'400) + first_day);
    *out = between;
    out = store_word(out + 1, two_digits(of_day / 3600) | two_digits(of_day / 60 % 60) << 24 |
                                  two_digits(of_day % 60) << 48 | 0x30303A30303A3030);
    std::uint64_t const fraction = elapsed % micros_per_second;
    return fraction == 0 ? out : put_fraction(out, split_digits(fraction) >> 16);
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
    case kind::date:
        put_timestamp(out, std::clamp(value.integer, first_day - 1, last_day + 1) * micros_per_day);
        return out + 10;
    case kind::timestamp: return put_timestamp(out, value.integer);
    case kind::instant:
        out = put_timestamp(out, value.integer, 'T');
        *out = 'Z';
        return out + 1;
    default: return out;
    }
}

} // namespace penstock::detail
