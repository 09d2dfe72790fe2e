#pragma once

#include <penstock/value/utf8.hpp>
#include <penstock/value/wide_bytes.hpp>

#include <cstdint>
#include <string_view>

namespace penstock::detail {

/// How many bytes from the start are known to be UTF-8, apart from a character that is cut off at their end.
template <class Bytes>
[[gnu::always_inline]] inline std::size_t checked_utf8_prefix(std::string_view text) {
    std::uint64_t owed = 0; // The bytes that have to continue a character from before.
    std::size_t at = 0;
    for (; at + 64 < text.size(); at += 64) {
        char const* const bytes = text.data() + at;
        std::uint64_t const continues = Bytes::less(bytes, 0xC0);
        std::uint64_t const leads = Bytes::less(bytes, 0) & ~continues;
        std::uint64_t must = leads << 1 | owed;
        owed = leads >> 63;
        std::uint64_t wrong = leads & Bytes::less(bytes, 0xC2);
        if (std::uint64_t const of_three = leads & ~Bytes::less(bytes, 0xE0); of_three != 0) {
            std::uint64_t const of_four = leads & ~Bytes::less(bytes, 0xF0);
            std::uint64_t const next_below_a0 = Bytes::less(bytes + 1, 0xA0);
            std::uint64_t const next_below_90 = Bytes::less(bytes + 1, 0x90);
            must |= of_three << 2 | of_four << 3;
            owed |= of_three >> 62 | of_four >> 61;
            // Too long for their value, surrogates, or beyond U+10FFFF.
            wrong |= (Bytes::equal(bytes, '\xE0') & next_below_a0) | (Bytes::equal(bytes, '\xF0') & next_below_90) |
                     (Bytes::equal(bytes, '\xED') & ~next_below_a0) | (Bytes::equal(bytes, '\xF4') & ~next_below_90) |
                     (leads & ~Bytes::less(bytes, 0xF5));
        }
        if ((wrong | (must ^ continues)) != 0) break;
    }
    return at;
}

/// The position of the first byte that is not UTF-8, or `npos`.
inline std::size_t find_invalid_utf8(std::string_view text) {
    std::size_t at =
        text.size() <= 64 ? 0 : with_widest_bytes([text]<class Bytes>(Bytes) __attribute__((always_inline)) {
            return checked_utf8_prefix<Bytes>(text);
        });
    at -= at > 0 ? 1 : 0;
    while (at > 0 && continues_character(text[at])) --at;
    while (at < text.size()) {
        if (at + 8 <= text.size() && (load_word(text.data() + at) & 0x80 * each_byte) == 0) at += 8;
        else if (next_character(text, at) == not_a_character) return at - 1;
    }
    return std::string_view::npos;
}

} // namespace penstock::detail
