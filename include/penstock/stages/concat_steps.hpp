#pragma once

#include <penstock/engine/picking.hpp>
#include <penstock/engine/stream.hpp>
#include <penstock/stages/concat.hpp>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Adds a step that puts the cells of rows of `has` in the order of `wanted`, unless they are in it.
inline void add_reordering(stream& flow, schema const& has, schema const& wanted) {
    std::vector<std::size_t> const positions = positions_of(has, wanted);
    if (std::ranges::is_sorted(positions)) return;
    flow.add_step(step_mode::parallel, [positions](morsel& piece) { pick_cells(piece, positions); });
}

template <class>
plan concat_plan(std::vector<concat_input> inputs) {
    plan_node node;
    for (concat_input const& each : inputs) {
        add_indented(node.lines, each.rows);
        node.inputs.push_back(each.rows);
    }
    node.lines.push_back({"concat", "parallel"});
    node.build = [inputs = std::move(inputs)](stream& flow, run_context& run) {
        for (concat_input const& each : inputs) {
            stream& part = *flow.parts.emplace_back(std::make_shared<stream>());
            each.rows.build(part, run);
            add_reordering(part, *each.columns, *inputs.front().columns);
            part.add_step(step_mode::parallel, [](morsel& piece) { piece.last = false; });
            // A later `take` may skip the part, but not the sinks and checks that come before it.
            std::ranges::move(std::exchange(part.before, {}), std::back_inserter(flow.before));
            flow.must_drain = flow.must_drain || part.must_drain;
        }
        flow.first_stage = flow.add_stage(run, "concat", {}, stage_role::junction);
        for (auto const& part : flow.parts) run.books.add_input(flow.first_stage, part->last_stage);
        flow.claim = claim_nothing;
        flow.add_step(step_mode::ordered, [next = std::make_shared<std::uint64_t>()](morsel& piece) {
            piece.number = (*next)++;
            piece.count_rows();
        });
    };
    return node;
}

} // namespace penstock::detail
