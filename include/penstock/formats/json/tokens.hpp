#pragma once

#include <penstock/value/read_fast.hpp>
#include <penstock/value/simd.hpp>

#include <bit>
#include <cstdint>

// The usual strings and numbers of JSON, measured a vector at a time in padded text that ends in zeros.
namespace penstock::detail {

/// The first quote, backslash or control character.
[[gnu::always_inline]] inline char const* plain_text_end(char const* text) {
    auto const stops = [](char const* bytes) {
        byte_vector const v = load_vector(bytes);
        // The flip makes the quote 0x20 and so joins it with the control characters, at the low end.
        return to_bits(((v ^ repeated(0x82)) < repeated(0xA1)) | (v == repeated('\\')));
    };
    for (;; text += 32)
        if (std::uint32_t const found = stops(text) | stops(text + 16) << 16; found != 0) [[likely]]
            return text + std::countr_zero(found);
}

/// The extent of a well-formed number of up to 15 characters without an exponent.
struct json_short_number {
    std::size_t minus;
    std::size_t point; ///< Its position, or else the size.
    std::size_t size;
    bool is_plain; ///< If not, the text is something else.

    [[gnu::always_inline]] explicit json_short_number(char const* text) : minus(*text == '-' ? 1 : 0) {
        std::uint64_t const others = ~(to_bits(load_vector(text) + repeated(0x80 - '0') < repeated(0x80 + 10)) | minus);
        size = point = static_cast<std::size_t>(std::countr_zero(others));
        if (text[point] == '.') size = static_cast<std::size_t>(std::countr_zero(others & (others - 1)));
        is_plain = point != minus && size != point + 1 && size < 16 && (text[size] | 0x20) != 'e' &&
                   (text[minus] != '0' || point == minus + 1);
    }
};

/// Converts a short number and returns its end, or else null.
template <kind Kind>
[[gnu::always_inline]] inline char const* read_json_number(char const* text, fast_path const& quickly, cell& out) {
    json_short_number const number(text);
    if (!number.is_plain) return nullptr;
    // The digits have been checked and the point found, so the commonest numbers need only be joined.
    if (number.minus == 0 && number.size <= 8 && number.point == number.size && Kind == kind::integer) {
        out = cell::of(Kind, static_cast<std::int64_t>(join_digits(load_digits(text, number.size))));
        return out.integer <= quickly.most ? text + number.size : nullptr;
    }
    if (number.minus == 0 && number.size <= 9 && number.point < number.size && Kind == kind::real) {
        std::uint64_t const before = ~(~std::uint64_t{0} << 8 * number.point);
        std::uint64_t const closed = (load_word(text) & before) | (load_word(text + 1) & ~before);
        auto const digits = static_cast<std::int64_t>(join_digits((closed & 15 * each_byte) << (72 - 8 * number.size)));
        out = cell::of_real(static_cast<double>(digits) /
                            static_cast<double>(powers_of_ten[number.size - number.point - 1]));
        return text + number.size;
    }
    return quickly.convert<Kind>(text, number.size, out) ? text + number.size : nullptr;
}

} // namespace penstock::detail
