#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/engine/source_steps.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/grouping.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace penstock {
namespace detail {

using accumulators = std::vector<std::shared_ptr<accumulator>>;

inline std::unique_ptr<reader> read_groups(std::shared_ptr<grouping> const& groups, run_context const& run) {
    std::vector<std::pair<std::uint64_t, char*>> order;
    for (char* const group : groups->finish()) order.emplace_back(group_layout::first_position(group), group);
    std::ranges::sort(order);
    std::size_t const count = order.size();
    std::size_t const width = groups->key_width() + groups->layout().count();
    return read_indexed(count, width, run.rows_per_morsel(width),
                        [groups, order = std::move(order)](morsel& piece, std::size_t index, cell* cells) {
                            char* const group = order[index].second;
                            groups->load_key(group, cells, piece.memory);
                            for (std::size_t i = 0; i < groups->layout().count(); ++i)
                                cells[groups->key_width() + i] = groups->result(i, group, group, piece.memory);
                        });
}

inline plan group_by_plan(std::string const& name, schema const& input, std::vector<std::size_t> const& keys,
                          accumulators const& aggregates) {
    auto const layout = std::make_shared<group_layout const>(aggregates);
    return plan(name, "merging", [=, &input](stream& flow, run_context& run) {
        auto const groups = std::make_shared<grouping>(input, keys, layout, run.threads);
        flow.add_stage(run, name);
        flow.add_step(step_mode::parallel, [groups](morsel& piece) { groups->add(piece); });
        flow.start_next();
        read_from(flow, [groups, &run] { return read_groups(groups, run); });
    });
}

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
    using output = typename decltype(check_grouping<std::conditional_t<sizeof...(Names) == 0, all_nullable<In>, In>,
                                                    key_columns<In, Names...>, Aggregates...>())::type;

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
