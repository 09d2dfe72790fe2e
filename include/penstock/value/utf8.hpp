#pragma once

#include <penstock/value/simd.hpp>

#include <cstddef>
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

/// Whether each of `size` bytes fits the three before it. `Longest` is 2 for a quicker test, which
/// also says no to any longer character.
template <int Longest>
bool fits_utf8(char const* bytes, std::size_t size) {
    byte_flags wrong(false);
    auto const at_least = [](byte_vector v, int byte) { return (v ^ repeated(0x80)) > repeated(byte - 0x81); };
    for (char const* p = bytes; p < bytes + size; p += 16) {
        byte_vector const byte = load_vector(p);
        byte_vector const before = load_vector(p - 1);
        byte_flags const continues = byte < repeated(0xC0);
        if constexpr (Longest == 2) {
            byte_flags const lead = (before + repeated(0x80 - 0xC2)) < repeated(0x80 + 0xE0 - 0xC2);
            wrong = wrong | (continues ^ at_least(before, 0xC0)) | (continues ^ lead);
        } else {
            byte_flags const must =
                at_least(before, 0xC0) | at_least(load_vector(p - 2), 0xE0) | at_least(load_vector(p - 3), 0xF0);
            wrong = wrong | (continues ^ must) | at_least(byte, 0xF5) | ((byte & repeated(0xFE)) == repeated(0xC0)) |
                    ((before == repeated(0xE0)) & (byte < repeated(0xA0))) |
                    ((before == repeated(0xED)) & (byte > repeated(0x9F))) |
                    ((before == repeated(0xF0)) & (byte < repeated(0x90))) |
                    ((before == repeated(0xF4)) & (byte > repeated(0x8F)));
        }
    }
    return to_bits(wrong) == 0;
}

/// The position of the first byte that is not UTF-8, or `npos`.
inline std::size_t find_invalid_utf8(std::string_view text) {
    constexpr std::size_t stride = 512;
    std::size_t at = 0;
    while (at < text.size()) {
        if (at >= 3 && at + stride <= text.size()) {
            // The quick test looks back one byte only, so it cannot follow an unfinished longer character.
            auto const quick = [&] {
                return static_cast<unsigned char>(text[at - 2]) < 0xE0 &&
                       static_cast<unsigned char>(text[at - 3]) < 0xF0 && fits_utf8<2>(text.data() + at, stride);
            };
            while (at + stride <= text.size() && (quick() || fits_utf8<4>(text.data() + at, stride))) at += stride;
            do --at;
            while (at > 0 && continues_character(text[at]));
        }
        std::size_t const end = at < 3 ? 3 : at + stride + 4;
        while (at < end && at < text.size())
            if (next_character(text, at) == not_a_character) return at - 1;
    }
    return std::string_view::npos;
}

} // namespace penstock::detail
