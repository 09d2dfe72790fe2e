#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/stages/expect.hpp>
#include <penstock/stages/grouping.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

template <class>
plan expect_plan(schema const& input, accumulators const& aggregates, std::vector<table_check> const& checks) {
    std::string list;
    for (table_check const& each : checks) add_to_list(list, each.text);
    std::string const name = describe_call("expect", list);
    auto const layout = std::make_shared<group_layout const>(aggregates);
    return plan(name, "parallel", [=, &input](stream& flow, run_context& run) {
        auto const table = std::make_shared<grouping>(input, std::vector<std::size_t>{}, 0, layout, run);
        flow.add_stage(run, name);
        flow.must_drain = true;
        flow.add_step(step_mode::parallel, [table](morsel& piece) {
            table->add(piece);
            piece.count_rows();
        });
        flow.at_end.emplace_back([table, &checks = std::as_const(checks)] {
            table->finish();
            char* const group = table->groups()[0];
            arena memory;
            std::string failed;
            for (std::size_t i = 0; i < checks.size(); ++i) {
                cell const value = table->result(i, group, nullptr, memory);
                if (!checks[i].holds(value))
                    add_to_list(failed,
                                fmt::format("expected {}, but it is {}", checks[i].text,
                                            text_of(value, table->layout()[i].result_type, "null")),
                                "; ");
            }
            if (!failed.empty()) throw error(cause::data, failed);
        });
    });
}

} // namespace penstock::detail
