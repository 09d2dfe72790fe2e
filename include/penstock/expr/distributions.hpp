#pragma once

#include <penstock/expr/aggregate.hpp>
#include <penstock/value/key_table.hpp>
#include <penstock/value/order.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

// Aggregates whose memory grows with the values of a group.
namespace penstock {
namespace detail {

template <class T>
struct quantile_state {
    double share = 0;
    std::vector<double> values;

    void add(T value) { values.push_back(static_cast<double>(value) + 0.0); }
    void merge(quantile_state const& other) { values.insert(values.end(), other.values.begin(), other.values.end()); }
    std::size_t bytes_held() const { return values.empty() ? 0 : 24 + values.capacity() * sizeof(double); }

    std::optional<double> result() {
        if (values.empty()) return std::nullopt;
        auto const less = [](double a, double b) { return std::is_lt(order_reals(a, b)); };
        double const rank = share * static_cast<double>(values.size() - 1);
        double const fraction = rank - std::floor(rank);
        auto const below = values.begin() + static_cast<std::ptrdiff_t>(rank);
        std::nth_element(values.begin(), below, values.end(), less);
        if (fraction == 0) return *below;
        double const above = *std::min_element(below + 1, values.end(), less);
        return above == *below ? above : *below * (1 - fraction) + above * fraction;
    }
};

struct ranking {
    static constexpr label name = "quantile";
    static constexpr bool null_when_empty = true;
    double share = 0.5;

    template <number T>
    quantile_state<T> start() const {
        return {share, {}};
    }
};

template <class T>
struct distinct_state {
    struct key_hash {
        using is_transparent = void;
        using is_avalanching = void;
        std::size_t operator()(std::string_view key) const { return hashed_key(key).hash; }
    };
    boost::unordered_flat_set<std::string, key_hash, std::equal_to<>> seen;
    std::size_t key_bytes = 0;

    void add(borrowed<T> const& value) {
        thread_local arena memory;
        thread_local buffer<char> key;
        memory.clear();
        key.clear();
        pack<true>(key, codec<T>::store(value, memory));
        close_key(key, 0);
        if (seen.contains(key.text())) return;
        seen.emplace(key.text());
        key_bytes += key.size() + key_block;
    }
    void merge(distinct_state const& other) { seen.insert(other.seen.begin(), other.seen.end()); }
    std::int64_t result() const { return static_cast<std::int64_t>(seen.size()); }
    std::size_t bytes_held() const { return key_bytes + seen.bucket_count() * (sizeof(std::string) + 1); }
};

struct counting_distinct {
    static constexpr label name = "count_distinct";

    template <class T>
        requires codec<T>::is_cell
    distinct_state<T> start() const {
        return {};
    }
};

} // namespace detail

/// The number of different values that are not null.
template <label Column>
inline constexpr detail::aggregate_of<Column, detail::counting_distinct> count_distinct{};

template <label Column>
inline constexpr detail::aggregate_of<Column, detail::ranking> median{};

/// The value below which `share` of the values lie, interpolated linearly between its neighbours.
template <label Column>
auto quantile(double share) {
    if (!(share >= 0 && share <= 1)) detail::fail(cause::usage, "a quantile lies from 0 to 1, not at {}", share);
    return detail::aggregate_of<Column, detail::ranking>{{share}};
}

} // namespace penstock
