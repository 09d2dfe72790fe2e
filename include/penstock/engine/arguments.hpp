#pragma once

#include <penstock/schema/label.hpp>
#include <penstock/schema/records.hpp>

#include <cstddef>
#include <vector>

// Arguments that several stages take.
namespace penstock {
namespace detail {

template <label... Names>
struct by_columns {};

/// Where the columns `Names` stand in `In`.
template <class In, label... Names>
std::vector<std::size_t> positions_in() {
    return {position_in<fields_of<In>, Names>...};
}

} // namespace detail

/// The columns that make a group's key.
template <label... Names>
inline constexpr detail::by_columns<Names...> by{};

} // namespace penstock
