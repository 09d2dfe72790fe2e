#pragma once

#include <penstock/formats/arrow/types.hpp>
#include <penstock/value/arena.hpp>
#include <penstock/value/calendar.hpp>
#include <penstock/value/read_number.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

// Single values of those Arrow types that have no cell of the same form.
namespace penstock::detail {

/// A value that no cell can hold. A cell of kind `object` points to it.
struct arrow_flaw {
    std::string_view value;
    std::string_view why;
    cell rounded{}; ///< What it is under `.round`; null if that does not help.

    static cell make(arena& memory, std::string_view value, std::string_view why, cell rounded = {}) {
        auto* const made = memory.allocate<arrow_flaw>(1);
        *made = {memory.copy(value), memory.copy(why), rounded};
        return cell::of_object(kind::object, made);
    }
    static arrow_flaw const& of(cell const& flawed) { return *static_cast<arrow_flaw const*>(flawed.object); }
};

/// Arrow does not promise that a buffer is aligned.
template <class T>
[[gnu::always_inline]] inline T load_at(void const* values, std::int64_t index) {
    T value;
    std::memcpy(&value, static_cast<char const*>(values) + index * std::int64_t{sizeof(T)}, sizeof(T));
    return value;
}

inline bool bit_at(void const* bits, std::int64_t index) {
    return (load_at<std::uint8_t>(bits, index >> 3) >> (index & 7) & 1) != 0;
}

inline double half_to_double(std::uint16_t half) {
    int const exponent = half >> 10 & 31;
    int const fraction = half & 1023;
    double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
    return half >> 15 != 0 ? -size : size;
}

/// A decimal of `width` bytes, up to 32, with all its digits.
inline std::string wide_decimal_text(char const* bytes, std::size_t width, int scale) {
    bool const is_negative = (bytes[width - 1] & 0x80) != 0;
    std::array<std::uint32_t, 8> limbs{};
    limbs.fill(is_negative ? UINT32_MAX : 0);
    std::memcpy(limbs.data(), bytes, width);
    bool carry = true;
    for (std::size_t i = 0; is_negative && i < limbs.size(); ++i) {
        limbs[i] = ~limbs[i] + (carry ? 1 : 0);
        carry = carry && limbs[i] == 0;
    }
    constexpr std::array<std::uint32_t, 8> zero{};
    std::string text(limbs == zero ? 0 : static_cast<std::size_t>(std::max(-scale, 0)), '0');
    for (int place = 0; place <= std::max(scale, 0) || limbs != zero; ++place) {
        std::uint64_t rest = 0;
        for (std::size_t i = limbs.size(); i-- > 0; rest %= 10) {
            rest = rest << 32 | limbs[i];
            limbs[i] = static_cast<std::uint32_t>(rest / 10);
        }
        if (place == scale && place > 0) text += '.';
        text += static_cast<char>('0' + rest);
    }
    if (is_negative) text += '-';
    return {text.rbegin(), text.rend()};
}

/// Seconds with `scale` decimal places, without the zeros at their end, and with at least `digits` before the point.
inline std::string seconds_text(std::uint64_t ticks, int scale, int digits) {
    auto const second = static_cast<std::uint64_t>(powers_of_ten[static_cast<std::size_t>(scale)]);
    std::string text = fmt::format("{:0{}}", ticks / second, digits);
    if (ticks % second == 0) return text;
    text += fmt::format(".{:0{}}", ticks % second, scale);
    return text.erase(text.find_last_not_of('0') + 1);
}

/// A time of day as "19:14:56.25", or a duration as "PT90.5S".
inline cell time_as_text(arrow_type const& type, std::int64_t ticks, arena& memory) {
    auto const size = ticks < 0 ? 0 - static_cast<std::uint64_t>(ticks) : static_cast<std::uint64_t>(ticks);
    if (type.layout == arrow_layout::duration)
        return cell::of_text(
            memory.copy(fmt::format("{}PT{}S", ticks < 0 ? "-" : "", seconds_text(size, type.scale, 1))));
    auto const minute = 60 * static_cast<std::uint64_t>(powers_of_ten[static_cast<std::size_t>(type.scale)]);
    if (ticks < 0 || size > 1440 * minute)
        return arrow_flaw::make(memory, std::to_string(ticks), "the time lies outside the day");
    return cell::of_text(memory.copy(fmt::format("{:02}:{:02}:{}", size / minute / 60, size / minute % 60,
                                                 seconds_text(size % minute, type.scale, 2))));
}

/// The flaw of a time that has `nanos` more than `micros`.
inline cell finer_than_micros(kind type, std::int64_t micros, std::int64_t nanos, arena& memory) {
    if (nanos < 0 || nanos > 999) return arrow_flaw::make(memory, "", "the time lies outside its day");
    std::int64_t const whole = floor_divide(micros, micros_per_second) * micros_per_second;
    std::string const text = fmt::format("{}.{:06}{:03}{}", text_of(cell::of(kind::timestamp, whole)), micros - whole,
                                         nanos, type == kind::instant ? "Z" : "");
    std::int64_t const rounded = micros + (nanos >= 500 ? 1 : 0);
    return arrow_flaw::make(memory, text, excerpt(text) + " is finer than a microsecond; .round allows that",
                            in_calendar(rounded) ? cell::of(type, rounded) : cell());
}

/// The flaw of a date or time that lies outside the calendar, or between two of its steps.
[[gnu::cold]] inline cell flawed_ticks(arrow_type const& type, std::int64_t ticks, arena& memory) {
    if (type.scale == 9)
        return finer_than_micros(type.gives, floor_divide(ticks, 1000), (ticks % 1000 + 1000) % 1000, memory);
    bool const has_time = type.gives == kind::date && type.width == 8 && ticks % (micros_per_day / 1000) != 0;
    return arrow_flaw::make(memory, std::to_string(ticks),
                            has_time ? "the date has a time of day" : "the date lies outside the years 1 to 9999");
}

} // namespace penstock::detail
