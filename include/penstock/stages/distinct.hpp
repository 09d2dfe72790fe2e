#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>

#include <string>
#include <vector>

namespace penstock {
namespace detail {

/// With no `keys`, whole rows are compared.
template <class = void>
plan distinct_plan(std::string const& name, schema const& input, std::vector<std::size_t> keys);

template <class In, label... Names>
consteval auto check_distinct_keys() {
    if constexpr (sizeof...(Names) == 0) return type_tag<as_table<In>>{};
    else return type_tag<unless_fault<In, as_table<columns_named<In, Names...>>>>{};
}

template <label... Names>
struct distinct_stage : planned_stage {
    template <class In>
    static auto checked() {
        return check_distinct_keys<In, Names...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;
    static constexpr yields gives = yields::at_most_one;

    template <class In>
    plan attach() const {
        return distinct_plan(describe_call("distinct", list_of_names<Names...>()), schema_of<In>(),
                             positions_in<In, Names...>());
    }
};

} // namespace detail

/// Keeps the first row with each key, in input order; with `distinct<>`, the key is the whole row. Null equals null.
template <label... Names>
inline constexpr chain<detail::distinct_stage<Names...>> distinct(detail::distinct_stage<Names...>{});

} // namespace penstock
