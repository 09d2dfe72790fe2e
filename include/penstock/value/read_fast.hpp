#pragma once

#include <penstock/value/calendar.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/read_number.hpp>
#include <penstock/value/simd.hpp>

#include <bit>
#include <cstdint>

// The usual spellings of numbers and dates, read a word at a time from padded text. False means only "ask
// the full reader".
namespace penstock::detail {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Not zero if any byte of `digits` is above 9.
constexpr std::uint64_t beyond_nine(std::uint64_t digits) {
    return ((digits + 0x76 * each_byte) | digits) & 0x80 * each_byte;
}

/// The number made by eight digits, one to a byte, with the first in the lowest byte.
constexpr std::uint64_t join_digits(std::uint64_t digits) {
    digits = (digits * 0x0A01) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * 0x00640001) >> 16 & 0x0000FFFF0000FFFF;
    return (digits * 0x0000271000000001) >> 32;
}

/// The 1 to 8 characters at `text` as digits, with zeros in front.
inline std::uint64_t load_digits(char const* text, std::size_t size) {
    return (load_word(text) ^ '0' * each_byte) << (64 - 8 * size);
}

[[gnu::always_inline]] inline bool fast_integer(char const* text, std::size_t size, std::int64_t& value) {
    std::size_t const minus = text[0] == '-' ? 1 : 0;
    text += minus;
    size -= minus;
    std::uint64_t whole = 0;
    if (size - 1 < 8) [[likely]] {
        std::uint64_t const digits = load_digits(text, size);
        if (beyond_nine(digits) != 0) return false;
        whole = join_digits(digits);
    } else if (size - 1 < 16) {
        std::uint64_t const high = load_digits(text, size - 8);
        std::uint64_t const low = load_digits(text + size - 8, 8);
        if ((beyond_nine(high) | beyond_nine(low)) != 0) return false;
        whole = join_digits(high) * 100'000'000 + join_digits(low);
    } else {
        return false;
    }
    value = static_cast<std::int64_t>((whole ^ (0 - minus)) + minus);
    return true;
}

/// A number of at most 15 digits, as all its digits and how many of them follow the mark.
struct short_number {
    std::int64_t digits;
    std::size_t decimals;
    bool negative;
};

[[gnu::always_inline]] inline bool fast_number(char const* text, std::size_t size, char mark, short_number& out) {
    out.negative = text[0] == '-';
    text += out.negative ? 1 : 0;
    size -= out.negative ? 1 : 0;
    if (size - 1 >= 16) return false;
    auto const whole =
        static_cast<std::size_t>(std::countr_zero(to_bits(load_vector(text) == repeated(mark)) | 1U << size));
    out.decimals = size - whole - (whole < size ? 1 : 0);
    std::size_t const count = whole + out.decimals;
    if (whole - 1 < 8 && count <= 8) [[likely]] {
        // The digits after the mark come from a word that is loaded one byte later.
        std::uint64_t const before = ~std::uint64_t{0} >> (64 - 8 * whole);
        std::uint64_t const closed = (load_word(text) & before) | (load_word(text + 1) & ~before);
        std::uint64_t const digits = (closed ^ '0' * each_byte) << (64 - 8 * count);
        out.digits = static_cast<std::int64_t>(join_digits(digits));
        return beyond_nine(digits) == 0;
    }
    if (whole - 1 >= 8 || out.decimals > 8 || count > 15) return false;
    std::uint64_t const high = load_digits(text, whole);
    std::uint64_t const low = load_digits(text + whole + 1, out.decimals);
    if ((beyond_nine(high) | beyond_nine(low)) != 0) return false;
    out.digits = static_cast<std::int64_t>(join_digits(high)) * powers_of_ten[out.decimals] +
                 static_cast<std::int64_t>(join_digits(low));
    return true;
}

[[gnu::always_inline]] inline bool fast_real(char const* text, std::size_t size, char mark, double& value) {
    // Both operands are exact, so the quotient is the nearest double.
    static constexpr double divisors[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                              {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    short_number number{};
    if (!fast_number(text, size, mark, number)) return false;
    value = static_cast<double>(number.digits) / divisors[number.negative ? 1 : 0][number.decimals];
    return true;
}

[[gnu::always_inline]] inline bool fast_decimal(char const* text, std::size_t size, char mark, std::size_t scale,
                                                std::int64_t& units) {
    short_number number{};
    return fast_number(text, size, mark, number) && number.decimals <= scale &&
           !__builtin_mul_overflow(number.negative ? -number.digits : number.digits,
                                   powers_of_ten[scale - number.decimals], &units);
}

/// Turns the digits of each byte and the next into one value, in the first of them.
constexpr std::uint64_t pair_digits(std::uint64_t digits) { return digits * 10 + (digits >> 8); }

/// The ten characters "2024-04-02". February 29 is left to the full reader.
[[gnu::always_inline]] inline bool fast_date(char const* text, std::int64_t& days) {
    static constexpr std::uint8_t lengths[13] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static constexpr std::uint16_t since_march[13] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    std::uint64_t const head = load_word(text) ^ 0x2D30302D30303030; // "0000-00-"
    std::uint64_t const tail = load_word<std::uint16_t>(text + 8) ^ 0x3030U;
    if ((beyond_nine(head) | beyond_nine(tail) | (head & 0xFF0000FF00000000)) != 0) return false;
    std::uint64_t const pairs = pair_digits(head);
    auto const year = static_cast<std::uint32_t>((pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF));
    auto const month = static_cast<std::uint32_t>(pairs >> 40 & 0xFF);
    auto const day = static_cast<std::uint32_t>(pair_digits(tail) & 0xFF) - 1;
    if (year == 0 || month > 12 || day >= lengths[month]) return false;
    std::uint32_t const years = year - (month < 3 ? 1 : 0); // Counted from March, so that a leap day comes last.
    days = std::int64_t{years * 365 + years / 4 - years / 100 + years / 400 + since_march[month] + day} - 719'468;
    return true;
}

/// The nineteen characters "2024-04-02 19:14:56", with a space or a T.
[[gnu::always_inline]] inline bool fast_timestamp(char const* text, std::int64_t& micros) {
    std::int64_t days = 0;
    std::uint64_t const clock = load_word(text + 11) ^ 0x30303A30303A3030; // "00:00:00"
    if ((beyond_nine(clock) | (clock & 0x0000FF0000FF0000)) != 0 || (text[10] != ' ' && text[10] != 'T') ||
        !fast_date(text, days))
        return false;
    auto const pairs = static_cast<std::int64_t>(pair_digits(clock));
    std::int64_t const hour = pairs & 0xFF;
    std::int64_t const minute = pairs >> 24 & 0xFF;
    std::int64_t const second = pairs >> 48 & 0xFF;
    micros = (days * 86'400 + hour * 3600 + minute * 60 + second) * micros_per_second;
    return hour < 24 && minute < 60 && second < 60;
}

/// The fast path of one column, with the little that it needs to know.
struct fast_path {
    std::int64_t least;
    std::int64_t most;
    std::uint32_t scale;
    char mark;

    template <kind Kind>
    [[gnu::always_inline]] bool convert(char const* text, std::size_t size, cell& out) const {
        out.size = Kind == kind::decimal ? scale : 0;
        out.type = Kind;
        if constexpr (Kind == kind::integer)
            return fast_integer(text, size, out.integer) && out.integer >= least && out.integer <= most;
        else if constexpr (Kind == kind::real) return fast_real(text, size, mark, out.real);
        else if constexpr (Kind == kind::decimal) return fast_decimal(text, size, mark, scale, out.integer);
        else if constexpr (Kind == kind::date) return size == 10 && fast_date(text, out.integer);
        else if constexpr (Kind == kind::timestamp) return size == 19 && fast_timestamp(text, out.integer);
        else return size == 20 && text[19] == 'Z' && fast_timestamp(text, out.integer);
    }
};

} // namespace penstock::detail
