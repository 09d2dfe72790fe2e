#pragma once

#include <penstock/engine/fork.hpp>
#include <penstock/stages/route.hpp>
#include <penstock/stages/tee.hpp>
#include <penstock/value/write_text.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

namespace penstock::detail {

template <class>
plan tee_plan(std::vector<plan> const& stages) {
    std::vector<branch_plan> branches;
    branches.reserve(stages.size());
    for (plan const& each : stages) branches.push_back({fmt::format("branch {}", branches.size() + 1), each});
    plan_node node = fork_node({"tee", "parallel"}, branches);
    node.build = [branches = std::move(branches)](stream& flow, run_context& run) {
        flow.add_stage(run, "tee");
        add_branches(flow, run, branches, std::make_shared<char>());
    };
    return node;
}

/// Leaves the rows that have a branch, and their choices. The others are bad rows.
inline void choose_branches(morsel& piece, route_chooser const& choose, std::size_t count, schema const& columns,
                            buffer<std::uint32_t>& choices) {
    choices.clear();
    try {
        choose(piece, choices);
    } catch (...) {
        piece.fail_at(piece.current, std::current_exception());
        piece.rows.resize(choices.size());
    }
    failure const unmatched{.rule = "route", .message = "no branch of route takes this row; add a ps::branch_else"};
    std::size_t kept = 0;
    bool goes_on = true;
    piece.rows.keep_if([&](std::size_t row) {
        if (goes_on && choices[row] < count) {
            choices[kept++] = choices[row];
            return true;
        }
        goes_on = goes_on && piece.reject(piece.rows.records[row], {&unmatched, 1},
                                          piece.wants_row_text() ? text_of_row(piece.rows[row], columns) : "");
        return false;
    });
}

template <class>
plan route_plan(std::vector<branch_plan> branches, route_chooser choose, bool ordered, schema const& columns) {
    plan_node node = fork_node({"route", ordered ? "ordered" : "parallel"}, branches);
    node.build = [branches = std::move(branches), choose = std::move(choose), ordered, &columns](stream& flow,
                                                                                                 run_context& run) {
        auto const copies = std::make_shared<std::vector<route_chooser>>(ordered ? 1 : run.threads, choose);
        flow.add_stage(run, "route");
        flow.add_step(ordered ? step_mode::user_code : step_mode::parallel,
                      [copies, ordered, count = branches.size(), &columns](morsel& piece) {
                          choose_branches(piece, (*copies)[ordered ? 0 : piece.worker], count, columns,
                                          piece.local<fork_state>(copies.get()).choices);
                      });
        add_branches(flow, run, branches, copies);
    };
    return node;
}

} // namespace penstock::detail
