#pragma once

#include <penstock/value/wide_bytes.hpp>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Quotes within one field, 64 bytes at a time. The text is padded, and so is the room at `out`.
namespace penstock::detail {

/// Whether `text` has any of the characters.
template <class... Characters>
[[gnu::always_inline]] inline bool has_any(std::string_view text, Characters... wanted) {
    for (std::size_t at = 0; at < text.size(); at += 64) {
        auto const is_wanted = [=](byte_vector bytes) { return ((bytes == repeated(wanted)) | ...); };
        if ((bits_where(text.data() + at, is_wanted) & low_bits(text.size() - at)) != 0) return true;
    }
    return false;
}

/// Copies `text` with each quote doubled, and returns its end.
inline char* double_quotes(char* out, std::string_view text, char quote) {
    for (std::size_t at = 0; at < text.size(); at += 64) {
        std::memcpy(out + at, text.data() + at, 64);
        std::uint64_t quotes = portable_bytes::equal(text.data() + at, quote) & low_bits(text.size() - at);
        for (; quotes != 0; quotes &= quotes - 1) {
            std::size_t const found = at + static_cast<std::size_t>(std::countr_zero(quotes));
            std::memcpy(++out + found, text.data() + found, 64);
        }
    }
    return out + text.size();
}

/// The reverse. Null if a quote stands alone.
inline char* halve_quotes(char* out, std::string_view text, char quote) {
    std::size_t dropped = 0;
    std::uint64_t owed = 0; // 1 if the byte before the 64 is the first of a pair.
    for (std::size_t at = 0; at < text.size(); at += 64) {
        std::memcpy(out + at - dropped, text.data() + at, 64);
        std::uint64_t const quotes = portable_bytes::equal(text.data() + at, quote) & low_bits(text.size() - at);
        std::uint64_t const firsts = quotes & (prefix_xor(quotes) ^ (0 - owed));
        std::uint64_t seconds = quotes ^ firsts;
        if (seconds != (firsts << 1 | owed)) return nullptr;
        owed = firsts >> 63;
        for (; seconds != 0; seconds &= seconds - 1) {
            std::size_t const after = at + static_cast<std::size_t>(std::countr_zero(seconds)) + 1;
            std::memcpy(out + (after - ++dropped), text.data() + after, 64);
        }
    }
    return owed == 0 ? out + (text.size() - dropped) : nullptr;
}

} // namespace penstock::detail
