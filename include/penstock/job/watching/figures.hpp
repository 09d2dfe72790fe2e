#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

// Numbers for people to read at a glance.
namespace penstock::detail {

/// "1,234,567".
inline std::string grouped(std::uint64_t count) {
    std::string digits = fmt::format("{}", count);
    for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
    return digits;
}

/// "950", "12.3k" or "4.5M".
inline std::string rounded(double count) {
    if (count < 999.5) return fmt::format("{:.0f}", count);
    if (count < 999.95e3) return fmt::format("{:.1f}k", count / 1e3);
    return count < 999.95e6 ? fmt::format("{:.1f}M", count / 1e6) : fmt::format("{:.1f}G", count / 1e9);
}

/// "0:07" or "1:02:03".
inline std::string clock_text(double seconds) {
    auto const whole = std::llround(std::min(seconds, 1e9));
    if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// "12 ms", "3.4 s" or "2:03".
inline std::string duration_text(double seconds) {
    if (seconds < 0.0005) return "<1 ms";
    if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
    return seconds < 59.95 ? fmt::format("{:.1f} s", seconds) : clock_text(seconds);
}

} // namespace penstock::detail
