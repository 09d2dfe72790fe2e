#pragma once

#include <penstock/value/calendar.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/read_number.hpp>
#include <penstock/value/wide_bytes.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

// The usual spellings of numbers and dates, read a word at a time from padded text. False means only "ask
// the full reader".
namespace penstock::detail {

/// A number of at most 15 digits, as all its digits and how many of them follow the mark.
struct short_number {
    std::uint64_t digits;
    std::size_t decimals;
    std::size_t minus; ///< 1 or 0.

    std::int64_t signed_digits() const { return static_cast<std::int64_t>((digits ^ (0 - minus)) + minus); }
};

template <class Bytes, bool Whole = false>
[[gnu::always_inline]] inline bool fast_number(char const* text, std::size_t size, char mark, short_number& out) {
    out.minus = text[0] == '-' ? 1 : 0;
    text += out.minus;
    size -= out.minus;
    if (size - 1 >= 15) return false;
    if constexpr (Whole) return Bytes::digits(text, size, 0, out.digits);
    auto const whole =
        static_cast<std::size_t>(std::countr_zero(to_bits(load_vector(text) == repeated(mark)) | 1U << size));
    out.decimals = size - whole - (whole < size ? 1 : 0);
    return whole != 0 && Bytes::digits(text, whole, out.decimals, out.digits);
}

template <class Bytes>
[[gnu::always_inline]] inline bool fast_integer(char const* text, std::size_t size, std::int64_t& value) {
    short_number number{};
    bool const fits = fast_number<Bytes, true>(text, size, 0, number);
    value = number.signed_digits();
    return fits;
}

template <class Bytes>
[[gnu::always_inline]] inline bool fast_real(char const* text, std::size_t size, char mark, double& value) {
    // Both operands are exact, so the quotient is the nearest double.
    static constexpr auto divisors = [] {
        std::array<double, 32> made{};
        for (std::size_t i = 0; i < made.size(); ++i)
            made[i] = static_cast<double>(powers_of_ten[i / 2] * (i % 2 == 0 ? 1 : -1));
        return made;
    }();
    short_number number{};
    if (!fast_number<Bytes>(text, size, mark, number)) return false;
    value =
        static_cast<double>(static_cast<std::int64_t>(number.digits)) / divisors[2 * number.decimals + number.minus];
    return true;
}

template <class Bytes>
[[gnu::always_inline]] inline bool fast_decimal(char const* text, std::size_t size, char mark, std::size_t scale,
                                                std::int64_t& units) {
    short_number number{};
    return fast_number<Bytes>(text, size, mark, number) && number.decimals <= scale &&
           !__builtin_mul_overflow(number.signed_digits(), powers_of_ten[scale - number.decimals], &units);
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
    std::uint64_t const pairs = pair_digits(clock) & 0x00FF0000FF0000FF;
    // One product gathers hours * 3600 and minutes * 60 above bit 24.
    std::uint64_t const seconds = (((pairs & UINT32_MAX) * (3600ULL << 24 | 60)) >> 24 & 0xFFFFFF) + (pairs >> 48);
    micros = (days * 86'400 + static_cast<std::int64_t>(seconds)) * micros_per_second;
    // These carry into the next byte from 24, 60 and 60.
    return ((pairs + 0x00C40000C40000E8) & 0x0100000100000100) == 0;
}

/// The fast path of one column, with the little that it needs to know.
struct fast_path {
    std::int64_t least;
    std::int64_t most;
    std::uint32_t scale;
    char mark;

    template <kind Kind, class Bytes = portable_bytes>
    [[gnu::always_inline]] bool convert(char const* text, std::size_t size, cell& out) const {
        out.size = Kind == kind::decimal ? scale : 0;
        out.type = Kind;
        if constexpr (Kind == kind::integer)
            return fast_integer<Bytes>(text, size, out.integer) && out.integer >= least && out.integer <= most;
        else if constexpr (Kind == kind::real) return fast_real<Bytes>(text, size, mark, out.real);
        else if constexpr (Kind == kind::decimal) return fast_decimal<Bytes>(text, size, mark, scale, out.integer);
        else if constexpr (Kind == kind::date) return size == 10 && fast_date(text, out.integer);
        else if constexpr (Kind == kind::timestamp) return size == 19 && fast_timestamp(text, out.integer);
        else return size == 20 && text[19] == 'Z' && fast_timestamp(text, out.integer);
    }

    /// After `convert` has failed, for text that is not empty: a real with more digits, or an exponent.
    [[gnu::noinline]] bool convert_long_real(std::string_view text, cell& out) const {
        std::string why;
        return mark == '.' && text[0] != '+' && read_real(text, out.real, why);
    }
};

} // namespace penstock::detail
