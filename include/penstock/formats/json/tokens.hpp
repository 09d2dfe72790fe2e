#pragma once

#include <penstock/value/buffer.hpp>
#include <penstock/value/read_fast.hpp>
#include <penstock/value/wide_bytes.hpp>

#include <bit>
#include <cstdint>
#include <string_view>

// The usual strings and numbers of JSON, in padded text that ends in zeros.
namespace penstock::detail {

/// Where strings and numbers would end, as one bit for each byte. Each value's position waits for the end of the
/// one before, and a bit is found in half the time that comparing the bytes then would take.
class json_token_ends {
public:
    json_token_ends() = default;

    /// `memory` must outlive the result.
    json_token_ends(std::string_view text, buffer<std::uint64_t>& memory) : text_(text.data()) {
        std::size_t const words = text.size() / 64 + 1;
        memory.resize(2 * words + 2);
        std::uint64_t* const strings = memory.data();
        std::uint64_t* const numbers = strings + words + 1;
        with_widest_bytes([=]<class Bytes>(Bytes) __attribute__((always_inline)) {
            for (std::size_t i = 0; i < words; ++i) {
                char const* const bytes = text.data() + 64 * i;
                std::uint64_t const stops = Bytes::equal(bytes, '"') | Bytes::equal(bytes, '\\') |
                                            (Bytes::less(bytes, ' ') & ~Bytes::less(bytes, 0));
                std::uint64_t const others = Bytes::less(bytes, '-') | ~Bytes::less(bytes, '9' + 1);
                strings[i] = stops;
                numbers[i] = others;
            }
        });
        strings[words] = numbers[words] = ~std::uint64_t{0};
        strings_ = reinterpret_cast<char const*>(strings);
        numbers_ = reinterpret_cast<char const*>(numbers);
    }

    /// The first quote, backslash or control character.
    [[gnu::always_inline]] char const* of_plain_text(char const* from) const { return next(strings_, from); }
    /// The first byte that is no digit, minus, point or slash.
    [[gnu::always_inline]] char const* of_number(char const* from) const { return next(numbers_, from); }

private:
    [[gnu::always_inline]] char const* next(char const* bits, char const* from) const {
        for (;; from += 56) {
            auto const at = static_cast<std::size_t>(from - text_);
            if (std::uint64_t const found = load_word(bits + at / 8) >> at % 8; found != 0) [[likely]]
                return from + static_cast<unsigned>(std::countr_zero(found));
        }
    }

    char const* text_ = nullptr;
    char const* strings_ = nullptr;
    char const* numbers_ = nullptr;
};

/// Whether a number that `fast_path` has read is also JSON, which has no "01" and no "1.".
[[gnu::always_inline]] inline bool has_json_digits(char const* text, char const* end) {
    text += *text == '-' ? 1 : 0;
    return (load_word<std::uint16_t>(text) & 0xF0FF) != 0x3030 && end[-1] != '.';
}

/// Converts a short number without an exponent and returns its end, or else null.
template <kind Kind, class Bytes>
[[gnu::always_inline]] inline char const* read_json_number(char const* text, json_token_ends const& ends,
                                                           fast_path const& quickly, cell& out) {
    char const* const end = ends.of_number(text);
    bool const fits = quickly.convert<Kind, Bytes>(text, static_cast<std::size_t>(end - text), out) &&
                      has_json_digits(text, end) && (*end | 0x20) != 'e';
    return fits ? end : nullptr;
}

} // namespace penstock::detail
