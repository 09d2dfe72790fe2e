#pragma once

#include <penstock/value/words.hpp>

#include <xsimd/xsimd.hpp>

#include <bit>
#include <cstdint>

namespace penstock::detail {

static_assert(std::endian::native == std::endian::little, "Penstock needs a little-endian processor");

// The architecture is fixed, not xsimd's default, so that files built with different -march flags agree.
#if defined(__x86_64__)
using vector_architecture = xsimd::sse2;
#elif defined(__aarch64__)
using vector_architecture = xsimd::neon64;
#else
#error "Penstock runs on x86-64 and 64-bit ARM"
#endif

/// Sixteen signed bytes, and the result of comparing them.
using byte_vector = xsimd::batch<std::int8_t, vector_architecture>;
using byte_flags = xsimd::batch_bool<std::int8_t, vector_architecture>;

inline byte_vector load_vector(char const* bytes) {
    return byte_vector::load_unaligned(reinterpret_cast<std::int8_t const*>(bytes));
}

inline byte_vector repeated(int byte) { return byte_vector::broadcast(static_cast<std::int8_t>(byte)); }

/// One bit for each flag. xsimd has this only from version 9.
inline std::uint32_t to_bits(byte_flags flags) {
#if defined(__x86_64__)
    return static_cast<std::uint32_t>(_mm_movemask_epi8(flags));
#else
    uint8x16_t const weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t const weighted = vandq_u8(flags, weights);
    return vaddv_u8(vget_low_u8(weighted)) | std::uint32_t{vaddv_u8(vget_high_u8(weighted))} << 8;
#endif
}

/// Bit i is set if `test` holds for byte i of the 64 at `bytes`.
template <class Test>
[[gnu::always_inline]] inline std::uint64_t bits_where(char const* bytes, Test test) {
    return to_bits(test(load_vector(bytes))) | std::uint64_t{to_bits(test(load_vector(bytes + 16)))} << 16 |
           std::uint64_t{to_bits(test(load_vector(bytes + 32)))} << 32 |
           std::uint64_t{to_bits(test(load_vector(bytes + 48)))} << 48;
}

/// Bit i is set if word i of the eight at `words` is `wanted`.
inline std::uint32_t where_equal(std::uint32_t const* words, std::uint32_t wanted) {
    using word_vector = xsimd::batch<std::uint32_t, vector_architecture>;
    auto const low = word_vector::load_unaligned(words) == word_vector::broadcast(wanted);
    auto const high = word_vector::load_unaligned(words + 4) == word_vector::broadcast(wanted);
#if defined(__x86_64__)
    return to_bits(_mm_packs_epi16(_mm_packs_epi32(low, high), _mm_setzero_si128()));
#else
    return to_bits(vcombine_u8(vmovn_u16(vcombine_u16(vmovn_u32(low), vmovn_u32(high))), vdup_n_u8(0)));
#endif
}

/// Bit i of the result is the parity of bits 0 to i: set from an opening quote up to its closing one.
constexpr std::uint64_t prefix_xor(std::uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

} // namespace penstock::detail
