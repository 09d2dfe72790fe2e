#pragma once

#include <fmt/format.h>

#include <bit>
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

} // namespace penstock::detail
