#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/engine/source_steps.hpp>
#include <penstock/schema/element.hpp>

#include <type_traits>
#include <utility>

namespace penstock {

template <class Type>
struct not_a_schema {
    static_assert(never<Type>, "extract needs named columns: use a ps::row, a Hana struct or ps::untyped");
};

namespace detail {

template <class Row>
using as_schema = std::conditional_t<record<Row>, as_table<Row>, fault<not_a_schema<Row>>>;

/// Makes `open`'s reader the source of `flow`, with rows of `columns`.
inline void read_columns(stream& flow, run_context& run, schema const& columns,
                         std::function<std::unique_ptr<reader>(read_context const&)> open) {
    read_context const context{columns, run.morsel_size, flow.stop, run.outputs};
    read_from(flow, [context, open = std::move(open)] { return open(context); }, context.is_untyped());
}

template <source Source>
plan extract_plan(Source from, schema const& columns) {
    std::string name = "extract " + std::string(from.describe());
    return plan(name, "parallel", [name, from = std::move(from), &columns](stream& flow, run_context& run) {
        flow.add_stage(run, name, own_policy(from), stage_role::source);
        if constexpr (requires { from.announce(run.outputs); }) from.announce(run.outputs);
        if constexpr (requires { from.has_separate_inputs(); }) flow.has_separate_inputs = from.has_separate_inputs();
        read_columns(flow, run, columns,
                     [&from](read_context const& context) -> std::unique_ptr<reader> { return from.open(context); });
    });
}

} // namespace detail

/// Reads rows of type `Row`. Every declared column is converted and checked; others are stepped over.
template <class Row, source Source>
auto extract(Source from) {
    if constexpr (detail::is_fault<detail::as_schema<Row>>) {
        typename detail::as_schema<Row>::mistake{};
        return detail::broken{};
    } else {
        return pipeline<Row>(detail::extract_plan(std::move(from), schema_of<Row>()));
    }
}

} // namespace penstock
