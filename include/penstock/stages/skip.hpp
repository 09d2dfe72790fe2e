#pragma once

#include <penstock/engine/chain.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>

namespace penstock {
namespace detail {

// It works on whole morsels, since an ordered row stage would go on passing each later row through one thread.
struct skip_stage : planned_stage {
    std::uint64_t count;

    template <class In>
    using output = In;
    static constexpr yields gives = yields::at_most_one;

    template <class In>
    plan attach() const {
        std::string const name = fmt::format("skip({})", count);
        return plan(name, "ordered", [name, all = count](stream& flow, run_context& run) {
            flow.add_stage(run, name);
            flow.add_step(step_mode::ordered, [left = std::make_shared<std::uint64_t>(all)](morsel& piece) {
                std::uint64_t const here = std::min<std::uint64_t>(*left, piece.rows.size());
                *left -= here;
                if (here > 0) piece.rows.keep_if([here](std::size_t row) { return row >= here; });
                piece.count_rows();
            });
        });
    }
};

} // namespace detail

/// Drops the first `count` elements that reach it.
inline chain<detail::skip_stage> skip(std::uint64_t count) { return chain(detail::skip_stage{{}, count}); }

} // namespace penstock
