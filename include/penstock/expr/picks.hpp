#pragma once

#include <penstock/expr/aggregate.hpp>
#include <penstock/value/order.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>

// Aggregates that pick one of a group's values. All pass over nulls.
namespace penstock {
namespace detail {

template <class T>
std::size_t bytes_held_by(std::optional<T> const& value) {
    if constexpr (requires { value->capacity() * sizeof(*value->data()); })
        return value ? value->capacity() * sizeof(*value->data()) : 0;
    else return 0;
}

template <class T, bool Greatest>
struct extreme_state {
    std::optional<T> best;

    void add(borrowed<T> const& value) {
        if constexpr (std::integral<T>) {
            // In a small group, whether a value is the best so far cannot be predicted.
            T const old = best.value_or(value);
            best.emplace(Greatest ? std::max(old, value) : std::min(old, value));
        } else if (!best || (Greatest ? precedes(lend<T>(*best), value) : precedes(value, lend<T>(*best)))) {
            refill(best, value);
        }
    }
    void merge(extreme_state const& other) {
        if (other.best) add(lend<T>(*other.best));
    }
    std::optional<T> const& result() const { return best; }
    std::size_t bytes_held() const { return bytes_held_by(best); }

    static bool precedes(borrowed<T> const& a, borrowed<T> const& b) {
        if constexpr (std::floating_point<T>)
            return a == b ? std::signbit(a) && !std::signbit(b) : std::is_lt(order_reals(a, b));
        else return a < b;
    }
};

template <class T, bool Last>
struct end_state {
    std::optional<T> found;
    std::uint64_t found_at = 0;

    void add(borrowed<T> const& value, std::uint64_t position) {
        if (found && (position > found_at) != Last) return;
        refill(found, value);
        found_at = position;
    }
    void merge(end_state const& other) {
        if (other.found) add(lend<T>(*other.found), other.found_at);
    }
    std::optional<T> const& result() const { return found; }
    std::size_t bytes_held() const { return bytes_held_by(found); }
};

template <class T>
struct only_state {
    std::optional<T> found;
    std::int64_t count = 0;

    void add(borrowed<T> const& value) {
        if (count++ == 0) refill(found, value);
    }
    void merge(only_state const& other) {
        if (count == 0) found = other.found;
        count += other.count;
    }
    std::optional<T> const& result() const {
        if (count > 1)
            throw group_error(fmt::format("there are {} values; choose an aggregate such as ps::sum", count));
        return found;
    }
    std::size_t bytes_held() const { return bytes_held_by(found); }
};

template <bool Greatest>
struct picking_extreme {
    static constexpr label name = Greatest ? label("max") : label("min");
    static constexpr bool null_when_empty = true;

    template <class T>
        requires std::totally_ordered<borrowed<T>>
    extreme_state<T, Greatest> start() const {
        return {};
    }
};

template <label Name>
struct picking_end {
    static constexpr auto name = Name;
    static constexpr bool null_when_empty = true;

    template <class T>
    end_state<T, Name.view() == "last"> start() const {
        return {};
    }
};

struct picking_only {
    static constexpr label name = "only";
    static constexpr bool null_when_empty = true;

    template <class T>
    only_state<T> start() const {
        return {};
    }
};

} // namespace detail

/// The least value. Text is ordered byte by byte, and NaN is above all numbers.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::picking_extreme<false>> min{};

template <label Column>
inline constexpr detail::aggregate_of<Column, detail::picking_extreme<true>> max{};

/// The first value in input order.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::picking_end<"first">> first{};

template <label Column>
inline constexpr detail::aggregate_of<Column, detail::picking_end<"last">> last{};

/// The group's one value. A second stops the run with an error that names the key.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::picking_only> only{};

} // namespace penstock
