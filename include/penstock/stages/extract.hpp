#pragma once

#include <penstock/engine/ends.hpp>
#include <penstock/engine/pipeline.hpp>
#include <penstock/schema/element.hpp>

#include <memory>
#include <string>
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

template <source Source>
plan extract_plan(Source description, schema const& columns) {
    auto const from = std::make_shared<Source const>(std::move(description));
    source_terms terms{.name = "extract " + std::string(from->describe()),
                       .open = [from](read_context const& run) -> std::unique_ptr<reader> { return from->open(run); },
                       .policy = own_policy(*from)};
    if constexpr (requires(transaction& outputs) { from->announce(outputs); })
        terms.announce = [from](transaction& outputs) { from->announce(outputs); };
    if constexpr (requires { from->has_separate_inputs(); }) terms.has_separate_inputs = from->has_separate_inputs();
    return source_plan(terms, columns);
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
