#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/stages/skip.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

namespace penstock::detail {

// It works on whole morsels, since an ordered row stage would go on passing each later row through one thread.
template <class>
plan skip_plan(std::uint64_t count) {
    std::string const name = fmt::format("skip({})", count);
    return plan(name, "ordered", [=](stream& flow, run_context& run) {
        flow.add_stage(run, name);
        flow.add_step(step_mode::ordered, [left = std::make_shared<std::uint64_t>(count)](morsel& piece) {
            std::uint64_t const here = std::min<std::uint64_t>(*left, piece.rows.size());
            *left -= here;
            if (here > 0) piece.rows.keep_if([here](std::size_t row) { return row >= here; });
            piece.count_rows();
        });
    });
}

} // namespace penstock::detail
