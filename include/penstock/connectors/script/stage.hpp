#pragma once

#include <penstock/connectors/script/options.hpp>
#include <penstock/engine/chain.hpp>

#include <utility>

namespace penstock {

template <class Type>
struct script_needs_a_row_type {
    static_assert(never<Type>, "what a script prints needs named columns: use a ps::row, a Hana struct or ps::untyped");
};

namespace detail {

template <class = void>
plan script_plan(script_terms const& terms, schema const& sent, schema const& received);

template <class Out>
struct script_stage : planned_stage {
    script_terms terms;

    template <class In>
    using output = unless_fault<Out, require<record<Out>, script_needs_a_row_type<Out>>, as_table<Out>, as_table<In>>;

    template <class In>
    plan attach() const {
        return script_plan(terms, schema_of<In>(), schema_of<Out>());
    }
};

} // namespace detail

/// Sends the rows to a program's standard input, and gives what it prints as rows of type `Out`. The run fails
/// unless it exits with status 0.
template <class Out>
auto script(command program, script_options options = {}) {
    return chain(detail::script_stage<Out>{{}, {std::move(program), std::move(options)}});
}

} // namespace penstock
