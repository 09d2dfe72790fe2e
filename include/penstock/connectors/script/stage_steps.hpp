#pragma once

#include <penstock/connectors/script/relay.hpp>
#include <penstock/connectors/script/stage.hpp>
#include <penstock/engine/sink_steps.hpp>
#include <penstock/engine/source_steps.hpp>

#include <memory>
#include <utility>

namespace penstock::detail {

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

template <class>
plan script_plan(script_terms const& terms, schema const& sent, schema const& received) {
    return plan(terms.name, "process", [terms, &sent, &received](stream& flow, run_context& run) {
        relay_through(flow, run, terms, sent, received);
    });
}

} // namespace penstock::detail
