#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace penstock::detail {

/// The lowest `count` bits, or all of them.
constexpr std::uint64_t low_bits(std::size_t count) {
    return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

template <class Word = std::uint64_t>
Word load_word(char const* bytes) {
    Word word;
    std::memcpy(static_cast<void*>(&word), bytes, sizeof word);
    return word;
}

template <class Word>
char* store_word(char* out, Word word) {
    std::memcpy(out, static_cast<void const*>(&word), sizeof word);
    return out + sizeof word;
}

} // namespace penstock::detail
