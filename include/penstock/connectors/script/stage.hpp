#pragma once

#include <penstock/connectors/script/relay.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/engine/sink_steps.hpp>
#include <penstock/stages/extract.hpp>

#include <memory>
#include <utility>

namespace penstock {

template <class Type>
struct script_needs_a_row_type {
    static_assert(never<Type>, "what a script prints needs named columns: use a ps::row, a Hana struct or ps::untyped");
};

namespace detail {

/// Ends `flow` in the script, and makes it the stream of what the script prints.
inline void relay_through(stream& flow, run_context& run, script_terms const& terms, schema const& sent,
                          schema const& received) {
    std::shared_ptr<relay> script;
    if (terms.options.rows_per_process == 0) script = std::make_shared<streaming_relay>(terms);
    else script = std::make_shared<batching_relay>(terms);
    flow.add_stage(run, terms.name, terms.bad_rows(), stage_role::relay);
    write_to(flow, write_documents(terms, script), sent, false);

    stream front = std::exchange(flow, {});
    flow.last_stage = front.last_stage;
    flow.before = std::exchange(front.before, {});
    // An earlier `expect` needs all of its input, which the script takes only while its output is read.
    flow.must_drain = front.must_drain;
    flow.stop.expect_waits();
    flow.shares_cores = front.shares_cores = true;
    auto const upstream = std::make_shared<feeder>(std::move(front), run, script->unwanted());
    flow.at_shut_down.emplace_back([script, upstream] {
        upstream->shut_down();
        script->shut_down();
    });
    flow.at_end.emplace_back([upstream] { upstream->check_rejects(); });
    read_columns(flow, run, received,
                 terms.receive.at(output_place(terms.name, [script, upstream](cancellation const& stop) {
                     return script->start(*upstream, stop);
                 })));
}

template <class Out>
struct script_stage : planned_stage {
    script_terms terms;

    template <class In>
    using output = unless_fault<Out, require<record<Out>, script_needs_a_row_type<Out>>, as_table<Out>, as_table<In>>;

    template <class In>
    plan attach() const {
        return plan(terms.name, "process", [copy = terms](stream& flow, run_context& run) {
            relay_through(flow, run, copy, schema_of<In>(), schema_of<Out>());
        });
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
