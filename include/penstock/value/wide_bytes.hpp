#pragma once

#include <penstock/value/read_number.hpp>
#include <penstock/value/simd.hpp>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <array>
#include <bit>
#include <cstdint>

// Operations on 64 bytes at a time, in which bit i of a mask stands for byte i. Kernels are written once against
// them, and `with_widest_bytes` runs the version that suits the processor, whatever flags the program was built with.
namespace penstock::detail {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Not zero if any byte of `digits` is above 9.
constexpr std::uint64_t beyond_nine(std::uint64_t digits) {
    return ((digits + 0x76 * each_byte) | digits) & 0x80 * each_byte;
}

/// The number made by eight digits, one to a byte, with the first in the lowest byte.
constexpr std::uint64_t join_digits(std::uint64_t digits) {
    digits = (digits * 0x0A01) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * 0x00640001) >> 16 & 0x0000FFFF0000FFFF;
    return (digits * 0x0000271000000001) >> 32;
}

/// The 1 to 8 characters at `text` as digits, with zeros in front.
inline std::uint64_t load_digits(char const* text, std::size_t size) {
    return (load_word(text) ^ '0' * each_byte) << (64 - 8 * size);
}

struct portable_bytes {
    static std::uint64_t equal(char const* bytes, char to) {
        return bits_where(bytes, [wanted = repeated(to)](byte_vector v) { return v == wanted; });
    }
    /// Compares as signed bytes, so 0x80 is the least.
    static std::uint64_t less(char const* bytes, int than) {
        return bits_where(bytes, [bound = repeated(than)](byte_vector v) { return v < bound; });
    }
    static std::uint64_t parity(std::uint64_t bits) { return prefix_xor(bits); }

    /// Reads `whole` digits, steps over one byte, and reads `decimals` more, as one number. There are 1 to 15
    /// in all. False if they are not digits, or if this version does not take so many.
    [[gnu::always_inline]] static bool digits(char const* text, std::size_t whole, std::size_t decimals,
                                              std::uint64_t& value) {
        if (whole - 1 < 8 && whole + decimals <= 8) [[likely]] {
            std::uint64_t const before = ~std::uint64_t{0} >> (64 - 8 * whole);
            std::uint64_t const closed = (load_word(text) & before) | (load_word(text + 1) & ~before);
            std::uint64_t const all = (closed ^ '0' * each_byte) << (64 - 8 * (whole + decimals));
            value = join_digits(all);
            return beyond_nine(all) == 0;
        }
        std::size_t const first = decimals == 0 ? whole - 8 : whole;
        std::size_t const second = decimals == 0 ? 8 : decimals;
        if (first - 1 >= 8 || second > 8) return false;
        std::uint64_t const high = load_digits(text, first);
        std::uint64_t const low = load_digits(text + (decimals == 0 ? first : first + 1), second);
        value = join_digits(high) * static_cast<std::uint64_t>(powers_of_ten[second]) + join_digits(low);
        return (beyond_nine(high) | beyond_nine(low)) == 0;
    }

    /// Writes `base` plus the position of each bit, and returns their end. It needs room for 80.
    [[gnu::always_inline]] static std::uint32_t* put_positions(std::uint32_t* out, std::uint64_t bits,
                                                               std::uint32_t base) {
        std::uint32_t* const end = out + std::popcount(bits);
        // Writing a fixed number, whether they are there or not, beats a mispredicted loop.
        do {
#pragma GCC unroll 10
            for (int i = 0; i < 10; ++i) {
                std::uint32_t position = base + static_cast<std::uint32_t>(std::countr_zero(bits));
                asm("" : "+r"(position)); // Keeps the compiler from gathering these into vectors, which is slower.
                *out++ = position;
                bits &= bits - 1;
            }
        } while (bits != 0);
        return end;
    }
};

#if defined(__x86_64__)

// xsimd offers only what the compiler's flags allow, so these two are written out.
#define PENSTOCK_AVX2 gnu::target("avx2,bmi,bmi2,popcnt,pclmul")
#define PENSTOCK_AVX512 gnu::target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512vbmi,avx512vbmi2")

struct avx2_bytes : portable_bytes {
    [[PENSTOCK_AVX2]] static std::uint64_t equal(char const* bytes, char to) {
        __m256i const wanted = _mm256_set1_epi8(to);
        return join(_mm256_cmpeq_epi8(load(bytes), wanted), _mm256_cmpeq_epi8(load(bytes + 32), wanted));
    }
    [[PENSTOCK_AVX2]] static std::uint64_t less(char const* bytes, int than) {
        __m256i const bound = _mm256_set1_epi8(static_cast<char>(than));
        return join(_mm256_cmpgt_epi8(bound, load(bytes)), _mm256_cmpgt_epi8(bound, load(bytes + 32)));
    }
    [[PENSTOCK_AVX2]] static std::uint64_t parity(std::uint64_t bits) {
        __m128i const product =
            _mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<long long>(bits)), _mm_set1_epi8(-1), 0);
        return static_cast<std::uint64_t>(_mm_cvtsi128_si64(product));
    }
    [[PENSTOCK_AVX2]] static bool digits(char const* text, std::size_t whole, std::size_t decimals,
                                         std::uint64_t& value) {
        // For each shape of number, the shuffle that drops its mark and moves its digits to the end.
        alignas(16) static constexpr auto shuffles = [] {
            std::array<std::array<char, 16>, 256> made{};
            for (int shape = 0; shape < 256; ++shape) {
                for (int i = 0; i < 16; ++i) {
                    int const digit = i - 16 + shape / 16 + shape % 16;
                    made[shape][i] = static_cast<char>(digit < shape / 16 ? digit : digit + 1);
                }
            }
            return made;
        }();
        __m128i const bytes = _mm_sub_epi8(_mm_loadu_si128(reinterpret_cast<__m128i const*>(text)), _mm_set1_epi8('0'));
        __m128i const all = _mm_shuffle_epi8(
            bytes, _mm_load_si128(reinterpret_cast<__m128i const*>(shuffles[whole * 16 + decimals].data())));
        __m128i const fours =
            _mm_madd_epi16(_mm_maddubs_epi16(all, _mm_set1_epi16(0x010A)), _mm_set1_epi32(0x00010064));
        auto const eights = static_cast<std::uint64_t>(
            _mm_cvtsi128_si64(_mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710))));
        value = (eights & UINT32_MAX) * 100'000'000 + (eights >> 32);
        return _mm_movemask_epi8(_mm_adds_epu8(all, _mm_set1_epi8(0x76))) == 0;
    }

private:
    [[PENSTOCK_AVX2]] static __m256i load(char const* bytes) {
        return _mm256_loadu_si256(reinterpret_cast<__m256i const*>(bytes));
    }
    [[PENSTOCK_AVX2]] static std::uint64_t join(__m256i low, __m256i high) {
        return static_cast<std::uint32_t>(_mm256_movemask_epi8(low)) |
               std::uint64_t{static_cast<std::uint32_t>(_mm256_movemask_epi8(high))} << 32;
    }
};

struct avx512_bytes : avx2_bytes {
    [[PENSTOCK_AVX512]] static std::uint64_t equal(char const* bytes, char to) {
        return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(to));
    }
    [[PENSTOCK_AVX512]] static std::uint64_t less(char const* bytes, int than) {
        return _mm512_cmplt_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(static_cast<char>(than)));
    }
    [[PENSTOCK_AVX512]] static std::uint32_t* put_positions(std::uint32_t* out, std::uint64_t bits,
                                                            std::uint32_t base) {
        constexpr long long step = 0x0808080808080808;
        constexpr long long first = 0x0706050403020100;
        __m512i const numbers = _mm512_set_epi64(first + 7 * step, first + 6 * step, first + 5 * step, first + 4 * step,
                                                 first + 3 * step, first + 2 * step, first + step, first);
        __m512i const found = _mm512_maskz_compress_epi8(bits, numbers);
        __m512i wanted = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
        std::uint32_t* const end = out + std::popcount(bits);
        do {
            __m512i const widened = _mm512_maskz_permutexvar_epi8(0x1111111111111111, wanted, found);
            _mm512_storeu_si512(out, _mm512_add_epi32(widened, _mm512_set1_epi32(static_cast<int>(base))));
            wanted = _mm512_add_epi32(wanted, _mm512_set1_epi32(16));
        } while ((out += 16) < end);
        return end;
    }
};

template <class Kernel>
[[PENSTOCK_AVX2, gnu::flatten]] auto with_avx2_bytes(Kernel const& kernel) {
    return kernel(avx2_bytes{});
}
template <class Kernel>
[[PENSTOCK_AVX512, gnu::flatten]] auto with_avx512_bytes(Kernel const& kernel) {
    return kernel(avx512_bytes{});
}

#undef PENSTOCK_AVX2
#undef PENSTOCK_AVX512
#endif

/// The widest vectors, in bits, that kernels may use. Tests lower it to reach every version.
inline int vector_bits_limit = 512;

/// Calls `kernel` with the widest of the structs above that the processor has, up to `MostBits`.
template <int MostBits = 512, class Kernel>
auto with_widest_bytes(Kernel const& kernel) {
#if defined(__x86_64__)
    if (vector_bits_limit >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        if constexpr (MostBits >= 512)
            if (vector_bits_limit >= 512 && __builtin_cpu_supports("avx512vbmi2")) return with_avx512_bytes(kernel);
        return with_avx2_bytes(kernel);
    }
#endif
    return kernel(portable_bytes{});
}

} // namespace penstock::detail
