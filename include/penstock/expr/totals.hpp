#pragma once

#include <penstock/expr/aggregate.hpp>
#include <penstock/expr/exact_sum.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

// Aggregates that add up. Their sums are exact, so no order of rows can change them.
namespace penstock {
namespace detail {

struct counter {
    std::int64_t count = 0;

    void add() { ++count; }
    void merge(counter const& other) { count += other.count; }
    std::int64_t result() const { return count; }
};

/// Sums integers and decimals in 128 bits, so only the result can overflow.
template <class T>
class sum_state {
public:
    void add(T value) { set(total() + units_at<scale_of<T>>(value)); }
    void merge(sum_state const& other) { set(total() + other.total()); }
    double as_double() const { return scaled_to_double(total(), scale_of<T>); }

    auto result() const {
        if (total() != static_cast<std::int64_t>(low_)) throw group_error("it overflows 64 bits");
        if constexpr (is_decimal<T>) return T::from_units(static_cast<std::int64_t>(low_));
        else return static_cast<std::int64_t>(low_);
    }

private:
    // Two words, since an int128 would pad every group to a multiple of 16 bytes.
    int128 total() const { return static_cast<int128>(uint128{high_} << 64 | low_); }
    void set(int128 total) {
        low_ = static_cast<std::uint64_t>(total);
        high_ = static_cast<std::uint64_t>(static_cast<uint128>(total) >> 64);
    }

    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

template <std::floating_point T>
class sum_state<T> {
public:
    void add(T value) { total_.add(value); }
    void merge(sum_state const& other) { total_.add(other.total_); }
    double as_double() const { return total_.rounded(); }
    double result() const { return total_.rounded(); }

private:
    friend struct state_bytes;

    exact_sum total_;
};

template <class T>
struct mean_state {
    sum_state<T> sum;
    std::int64_t count = 0;

    void add(T value) {
        sum.add(value);
        ++count;
    }
    void merge(mean_state const& other) {
        sum.merge(other.sum);
        count += other.count;
    }
    std::optional<double> result() const {
        return count == 0 ? std::nullopt : std::optional(sum.as_double() / static_cast<double>(count));
    }
};

template <class T>
struct stddev_state {
    exact_sum sum;
    exact_sum squares;
    std::int64_t count = 0;

    void add(T value) {
        auto const real = static_cast<double>(value);
        sum.add(real);
        squares.add_product(real, real);
        ++count;
    }
    void merge(stddev_state const& other) {
        sum.add(other.sum);
        squares.add(other.squares);
        count += other.count;
    }
    std::optional<double> result() const {
        if (count < 2) return std::nullopt;
        // n * squares - sum^2 cancels badly in doubles, so it is formed exactly and rounded once.
        auto const n = static_cast<double>(count);
        exact_sum spread;
        for (double const term : squares.terms()) spread.add_product(n, term);
        auto const terms = sum.terms();
        for (double const a : terms)
            for (double const b : terms) spread.add_product(-a, b);
        return std::sqrt(std::max(spread.rounded(), 0.0) / (n * (n - 1)));
    }
};

struct counting {
    static constexpr label name = "count";

    template <class T>
    counter start() const {
        return {};
    }
};

struct summing {
    static constexpr label name = "sum";

    template <number T>
    sum_state<T> start() const {
        return {};
    }
};

struct averaging {
    static constexpr label name = "mean";
    static constexpr bool null_when_empty = true;

    template <number T>
    mean_state<T> start() const {
        return {};
    }
};

struct spreading {
    static constexpr label name = "stddev";

    template <number T>
    stddev_state<T> start() const {
        return {};
    }
};

} // namespace detail

/// The number of rows.
inline constexpr detail::aggregate_of<detail::whole_row, detail::counting, "count"> count{};

/// The number of values that are not null.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::counting> count_of{};

/// The sum: `std::int64_t`, the same decimal, or the `double` nearest to the exact sum. 0 for no values.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::summing> sum{};

template <label Column>
inline constexpr detail::aggregate_of<Column, detail::averaging> mean{};

/// The sample standard deviation; null for fewer than two values.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::spreading> stddev{};

} // namespace penstock
