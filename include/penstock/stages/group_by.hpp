#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/expr/aggregate.hpp>
#include <penstock/schema/reshaping.hpp>

#include <string>
#include <type_traits>
#include <vector>

namespace penstock {
namespace detail {

template <class = void>
plan group_by_plan(std::string const& name, schema const& input, std::vector<std::size_t> const& keys,
                   accumulators const& aggregates);

template <class In, class Keys, class... Aggregates>
consteval auto check_grouping() {
    if constexpr (any_fault<Keys, aggregate_result<Aggregates, In>...>)
        return type_tag<unless_fault<void, Keys, aggregate_result<Aggregates, In>...>>{};
    else
        return type_tag<
            distinct_row<joined_row<Keys, row<field<Aggregates::name, aggregate_result<Aggregates, In>>...>>>>{};
}

/// The key columns `Names` of `In`, or a fault.
template <class In, label... Names>
using key_columns = std::conditional_t<sizeof...(Names) == 0, row<>, as_table<columns_named<In, Names...>>>;

template <class By, class... Aggregates>
struct group_by_stage;

template <label... Names, class... Aggregates>
struct group_by_stage<by_columns<Names...>, Aggregates...> : planned_stage {
    boost::hana::basic_tuple<Aggregates...> aggregates;

    // Without keys there is a group even for no rows, so an aggregate may then have no value.
    template <class In>
    static auto checked() {
        return check_grouping<std::conditional_t<sizeof...(Names) == 0, all_nullable<In>, In>,
                              key_columns<In, Names...>, Aggregates...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;

    template <class In>
    plan attach() const {
        return boost::hana::unpack(aggregates, [](Aggregates const&... each) {
            return group_by_plan(describe_call("group_by", list_of_names<Names...>(), each.describe()...),
                                 schema_of<In>(), positions_in<In, Names...>(), {make_accumulator<In>(each)...});
        });
    }
};

} // namespace detail

/// One row for each key, in the order in which keys are first seen: the key's columns, then the aggregates.
/// A null key is a group of its own. With `by<>`, the whole table is one group.
template <label... Names, class... Aggregates>
    requires(sizeof...(Names) + sizeof...(Aggregates) > 0)
auto group_by(detail::by_columns<Names...>, Aggregates const&... aggregates) {
    return chain(detail::group_by_stage<detail::by_columns<Names...>, Aggregates...>{
        {}, boost::hana::basic_tuple<Aggregates...>(aggregates...)});
}

} // namespace penstock
