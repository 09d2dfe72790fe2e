#pragma once

#include <penstock/value/wide_bytes.hpp>

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace penstock::detail {

constexpr bool continues_character(char c) { return (c & 0xC0) == 0x80; }

inline constexpr char32_t not_a_character = 0xFFFFFFFF;

/// Decodes the character at `at` and steps over it. An invalid byte gives `not_a_character`.
constexpr char32_t next_character(std::string_view text, std::size_t& at) {
    auto const lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) return lead;
    auto const more = static_cast<std::size_t>(std::countl_one(lead) - 1);
    if (more == 0 || more > 3 || at + more > text.size()) return not_a_character;
    char32_t code = lead & (0x3FU >> more);
    for (std::size_t i = 0; i < more; ++i) {
        if (!continues_character(text[at + i])) return not_a_character;
        code = code << 6 | (static_cast<unsigned char>(text[at + i]) & 0x3FU);
    }
    constexpr char32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return not_a_character;
    at += more;
    return code;
}

/// The text with U+FFFD for each invalid byte.
inline std::string mended_utf8(std::string_view text) {
    std::string mended;
    for (std::size_t at = 0, start = 0; at < text.size(); start = at)
        mended += next_character(text, at) == not_a_character ? "\uFFFD" : text.substr(start, at - start);
    return mended;
}

/// `text` with its control characters spelt out, but for those in `kept`, so that it cannot steer a terminal.
inline std::string spelt_out(std::string_view text, std::u32string_view kept = {}) {
    std::string made;
    for (std::size_t at = 0, start = 0; at < text.size(); start = at) {
        char32_t const code = next_character(text, at);
        bool const is_control = code < 0x20 || (code >= 0x7F && code < 0xA0) || code == not_a_character;
        if (!is_control || kept.find(code) != std::u32string_view::npos) made += text.substr(start, at - start);
        else made += code == '\n' ? "\\n" : fmt::format("\\x{:02X}", text[at - 1] & 0xFF);
    }
    return made;
}

/// Writes at most four bytes and returns their end.
constexpr char* put_character(char* out, char32_t code) {
    if (code < 0x80) {
        *out = static_cast<char>(code);
        return out + 1;
    }
    int const more = 1 + int{code >= 0x800} + int{code >= 0x10000};
    *out++ = static_cast<char>(0xFF80U >> more | code >> (6 * more));
    for (int i = more - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
    return out;
}

constexpr std::size_t count_characters(std::string_view text) {
    std::size_t count = 0;
    for (char const c : text) count += continues_character(c) ? 0 : 1;
    return count;
}

/// The text after its first `count` characters.
constexpr std::string_view skip_characters(std::string_view text, std::size_t count) {
    std::size_t at = 0;
    for (; count > 0 && at < text.size(); --count) next_character(text, at);
    return text.substr(at);
}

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
