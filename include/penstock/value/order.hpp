#pragma once

#include <penstock/value/cell.hpp>

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdint>
#include <span>

namespace penstock::detail {

/// One column of a sort.
struct sort_column {
    std::size_t position = 0;
    bool descends = false;
    bool nulls_first = false;
    bool nullable = true;
};

/// A total order on doubles, with NaN after all others.
inline std::weak_ordering order_reals(double a, double b) {
    if (a < b) return std::weak_ordering::less;
    if (a > b) return std::weak_ordering::greater;
    return std::isnan(a) <=> std::isnan(b);
}

inline std::weak_ordering order_rows(std::span<cell const> a, std::span<cell const> b);

/// The order of two cells of one column: text byte by byte, lists item by item, and null last.
inline std::weak_ordering order_cells(cell const& a, cell const& b) {
    if (a.type != b.type) return a.is_null() || b.is_null() ? b.type <=> a.type : a.type <=> b.type;
    if (a.has_characters()) return a.text() <=> b.text();
    if (a.has_items()) return order_rows(a.children(), b.children());
    if (a.type == kind::real) return order_reals(a.real, b.real);
    if (a.type == kind::natural) return static_cast<std::uint64_t>(a.integer) <=> static_cast<std::uint64_t>(b.integer);
    return a.integer <=> b.integer;
}

inline std::weak_ordering order_rows(std::span<cell const> a, std::span<cell const> b) {
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), order_cells);
}

} // namespace penstock::detail
