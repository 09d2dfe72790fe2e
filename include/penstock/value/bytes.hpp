#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/buffer.hpp>

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace penstock {

/// Borrowed binary data.
struct bytes_view {
    std::string_view data;

    friend auto operator<=>(bytes_view const&, bytes_view const&) = default;
};

/// Binary data. Text formats hold it as base64.
struct bytes {
    std::string data;

    operator bytes_view() const { return {data}; }
    friend auto operator<=>(bytes const&, bytes const&) = default;
};

namespace detail {

inline constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline void append_base64(buffer<char>& out, std::string_view data) {
    for (std::size_t at = 0; at < data.size(); at += 3) {
        std::size_t const size = std::min<std::size_t>(3, data.size() - at);
        std::uint32_t bits = 0;
        for (std::size_t i = 0; i < size; ++i)
            bits |= std::uint32_t{static_cast<unsigned char>(data[at + i])} << (16 - 8 * i);
        char* const digits = out.extend(4);
        for (std::size_t i = 0; i < 4; ++i) digits[i] = i <= size ? base64_digits[bits >> (18 - 6 * i) & 63] : '=';
    }
}

/// Decodes into `out`, which has room for `text.size()` bytes. Returns their end, or null if `text` is not base64.
inline char* read_base64(std::string_view text, char* out) {
    while (text.ends_with('=')) text.remove_suffix(1);
    std::uint32_t bits = 0;
    int count = 0;
    for (char const c : text) {
        if (c == '\n' || c == '\r') continue;
        std::size_t const digit = base64_digits.find(c);
        if (digit == std::string_view::npos) return nullptr;
        bits = bits << 6 | static_cast<std::uint32_t>(digit);
        count += 6;
        if (count >= 8) {
            count -= 8;
            *out++ = static_cast<char>(bits >> count);
        }
    }
    return count == 6 || (bits & ((1U << count) - 1)) != 0 ? nullptr : out;
}

} // namespace detail
} // namespace penstock
