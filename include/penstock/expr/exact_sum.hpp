#pragma once

#include <penstock/value/error.hpp>
#include <penstock/value/read_number.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>

namespace penstock::detail {

/// A fixed-point number wide enough to hold any sum of doubles exactly.
class wide_sum {
public:
    void add(double value) {
        if (!std::isfinite(value)) {
            not_finite_ += value;
            return;
        }
        auto const bits = std::bit_cast<std::uint64_t>(value);
        auto const biased = static_cast<unsigned>(bits >> 52 & 0x7FF);
        unsigned const shift = biased == 0 ? 0 : biased - 1;
        std::uint64_t const mantissa = (bits & ((std::uint64_t{1} << 52) - 1)) | std::uint64_t{biased != 0} << 52;
        add_at(shift / 64, uint128{mantissa} << shift % 64, value < 0);
    }

    void add(wide_sum const& other) {
        not_finite_ += other.not_finite_;
        for (std::size_t i = 0; i < size; ++i) add_at(i, other.words_[i], false);
    }

    /// The nearest double. Throws if finite terms add up to more than one holds.
    double rounded() const {
        if (not_finite_ != 0) return not_finite_;
        bool const negative = words_.back() >> 63 != 0;
        wide_sum magnitude;
        for (std::size_t i = 0; i < size; ++i) magnitude.add_at(i, words_[i], negative);
        std::size_t top = size - 1;
        while (top > 1 && magnitude.words_[top] == 0) --top;
        uint128 leading = uint128{magnitude.words_[top]} << 64 | magnitude.words_[top - 1];
        for (std::size_t i = 0; i + 1 < top; ++i) leading |= magnitude.words_[i] != 0 ? 1U : 0U;
        double const value = std::ldexp(static_cast<double>(leading), static_cast<int>(64 * (top - 1)) - 1074);
        if (std::isinf(value)) fail(cause::data, "a sum overflows a double");
        return negative ? -value : value;
    }

private:
    static constexpr std::size_t size = 34; // 2,098 bits for a double's range, and 78 for carries and the sign.

    void add_at(std::size_t word, uint128 amount, bool subtract) {
        for (; amount != 0 && word < size; ++word) {
            auto const part = static_cast<std::uint64_t>(amount);
            bool const carry = subtract ? __builtin_sub_overflow(words_[word], part, &words_[word])
                                        : __builtin_add_overflow(words_[word], part, &words_[word]);
            amount = (amount >> 64) + (carry ? 1 : 0);
        }
    }

    std::array<std::uint64_t, size> words_{};
    double not_finite_ = 0;
};

/// The exact sum of doubles, so the same in any order. Two terms hold nearly every real sum; what they
/// cannot hold goes to a `wide_sum`.
class exact_sum {
public:
    [[gnu::always_inline]] void add(double value) {
        double const high = high_ + value;
        double const lost = error_of(high_, value, high);
        double const low = low_ + lost;
        if (error_of(low_, lost, low) != 0) [[unlikely]]
            return rest().add(value); // Also true for NaN.
        high_ = high;
        low_ = low;
    }

    void add(exact_sum const& other) {
        add(other.high_);
        add(other.low_);
        if (other.rest_) rest().add(*other.rest_);
    }

    /// Adds `a * b` exactly.
    void add_product(double a, double b) {
        double const product = a * b;
        if (std::isinf(product) && std::isfinite(a) && std::isfinite(b))
            fail(cause::data, "a square overflows a double");
        add(product);
        add(std::fma(a, b, -product));
    }

    /// The double nearest to the sum.
    double rounded() const {
        if (!rest_ && std::isfinite(high_ + low_)) return high_ + low_;
        wide_sum all = rest_ ? *rest_ : wide_sum();
        all.add(high_);
        all.add(low_);
        return all.rounded();
    }

    /// The sum's leading 159 bits, as three doubles.
    std::array<double, 3> terms() const {
        exact_sum rest;
        rest.add(*this);
        std::array<double, 3> found{};
        for (double& term : found) {
            term = rest.rounded();
            rest.add(-term);
        }
        return found;
    }

private:
    friend struct state_bytes;

    /// Knuth's two-sum: exactly what rounding `a + b` to `sum` lost.
    static double error_of(double a, double b, double sum) {
        double const taken = sum - a;
        return (a - (sum - taken)) + (b - taken);
    }

    [[gnu::noinline]] wide_sum& rest() {
        if (!rest_) rest_ = std::make_unique<wide_sum>();
        return *rest_;
    }

    double high_ = 0;
    double low_ = 0;
    std::unique_ptr<wide_sum> rest_;
};

} // namespace penstock::detail
