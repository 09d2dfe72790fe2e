#pragma once

#include <penstock/value/ascii.hpp>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

// Numbers from text. A function that returns false may say why in its last argument.
namespace penstock::detail {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

inline constexpr auto powers_of_ten = [] {
    std::array<std::int64_t, 19> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
}();

constexpr int128 wide_power_of_ten(std::int64_t exponent) {
    int128 power = 1;
    while (exponent-- > 0) power *= 10;
    return power;
}

/// `value / divisor`, with halves rounded away from zero.
constexpr int128 divide_rounding(int128 value, int128 divisor) {
    return (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
}

/// The size of the thousands separator at the start of `text`, or 0.
inline std::size_t separator_size(std::string_view text, char decimal_mark) {
    if (text[0] == (decimal_mark == '.' ? ',' : '.') || text[0] == ' ' || text[0] == '\'') return 1;
    for (std::string_view const wide : {"\u00A0", "\u202F", "\u2009", "\u2019"})
        if (text.starts_with(wide)) return wide.size();
    return 0;
}

/// Rewrites a number that uses `decimal_mark` as C writes it. False if its digits are not grouped in
/// threes (or, as in India, twos and a last three), or it is no number.
inline bool to_plain_number(std::string_view text, char decimal_mark, std::string& plain) {
    plain.clear();
    constexpr std::string_view minus_sign = "\u2212";
    if (text.starts_with('-') || text.starts_with(minus_sign)) plain += '-';
    if (text.starts_with(minus_sign)) text.remove_prefix(minus_sign.size());
    else if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    auto const take_digits = [&] {
        std::size_t count = 0;
        while (count < text.size() && is_digit(text[count])) ++count;
        plain += text.substr(0, count);
        text.remove_prefix(count);
        return count;
    };
    bool const zero_first = text.starts_with('0');
    std::size_t digits = take_digits();
    if (std::size_t const size = text.empty() ? 0 : separator_size(text, decimal_mark)) {
        if (digits == 0 || digits > 3 || zero_first) return false;
        std::string_view const separator = text.substr(0, size);
        while (text.starts_with(separator)) {
            text.remove_prefix(size);
            digits = take_digits();
            if (digits != 2 && digits != 3) return false;
        }
        if (digits != 3) return false;
    }
    if (text.starts_with(decimal_mark)) {
        plain += '.';
        text.remove_prefix(1);
        digits += take_digits();
    }
    if (digits == 0) return false;
    if (text.empty()) return true;
    if (to_lower(text[0]) != 'e') return false;
    std::size_t const signed_size = text.size() > 1 && (text[1] == '-' || text[1] == '+') ? 2 : 1;
    plain += text.substr(0, signed_size);
    text.remove_prefix(signed_size);
    return take_digits() > 0 && text.empty();
}

/// A plain number as `digits` times ten to the `exponent`.
struct scientific {
    int128 digits = 0;
    std::int64_t exponent = 0;
    int count = 0;         ///< Of significant digits in `digits`.
    bool has_more = false; ///< Digits other than zero follow the ones kept.

    explicit scientific(std::string_view plain) {
        constexpr int most_digits = 36;
        bool fraction = false;
        std::size_t at = plain.starts_with('-') ? 1 : 0;
        for (; at < plain.size() && to_lower(plain[at]) != 'e'; ++at) {
            if (plain[at] == '.') {
                fraction = true;
            } else if (count < most_digits) {
                digits = digits * 10 + (plain[at] - '0');
                count += digits != 0 ? 1 : 0;
                exponent -= fraction ? 1 : 0;
            } else {
                has_more = has_more || plain[at] != '0';
                exponent += fraction ? 0 : 1;
            }
        }
        std::int64_t written = 0;
        for (char const c : plain.substr(at))
            if (is_digit(c)) written = std::min<std::int64_t>(written * 10 + (c - '0'), std::int64_t{1} << 40);
        exponent += plain.find('-', at) == std::string_view::npos ? written : -written;
        if (plain.starts_with('-')) digits = -digits;
    }
};

/// A plain number in units of ten to the `-scale`. Surplus digits are refused, unless they are float noise
/// past 15 significant digits or `round` is set.
inline bool read_scaled(std::string_view plain, int scale, bool round, int128& units, std::string& why) {
    scientific const number(plain);
    std::int64_t const shift = number.exponent + scale;
    units = 0;
    if (number.digits == 0) return true;
    if (number.count + shift > 20) {
        why = "it is out of range";
        return false;
    }
    if (shift >= 0) {
        units = number.digits * wide_power_of_ten(shift);
        return true;
    }
    int128 const divisor = wide_power_of_ten(std::min<std::int64_t>(-shift, 37));
    units = divide_rounding(number.digits, divisor);
    if (round || (units * divisor == number.digits && !number.has_more)) return true;
    if (int const noise = number.count - 15; noise > 0 && noise <= -shift) {
        int128 const unit = wide_power_of_ten(noise);
        if (divide_rounding(number.digits, unit) * unit == units * divisor) return true;
    }
    why = scale == 0 ? "it has a fraction; .round allows that" : "it has more decimals; .round allows that";
    return false;
}

/// A number as C writes it, or "inf" or "nan". One too large for `Real` is refused.
template <class Real>
bool read_real(std::string_view plain, Real& value, std::string& why) {
    auto const [end, problem] = fast_float::from_chars(plain.data(), plain.data() + plain.size(), value);
    if (end != plain.data() + plain.size() || problem == std::errc::invalid_argument) return false;
    if (plain.back() == ')') return false; // The library takes C's nan(anything).
    if (!std::isinf(value) || is_letter(plain.back())) return true;
    why = "it is out of range";
    return false;
}

} // namespace penstock::detail
