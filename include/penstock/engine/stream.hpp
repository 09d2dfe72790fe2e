#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/engine/plan.hpp>
#include <penstock/engine/run_context.hpp>
#include <penstock/io/byte_stream.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

enum class step_mode : std::uint8_t {
    parallel,  ///< Any number of morsels at once.
    ordered,   ///< One morsel at a time, in input order.
    user_code, ///< Ordered, and on the thread that runs the pipeline.
};

/// One thing that is done to each morsel.
struct step {
    step_mode mode;
    std::size_t stage; ///< For which it counts and rejects.
    std::function<void(morsel&)> work;
};

/// A part of a run in which morsels flow from one source through steps. A merging stage ends one stream and
/// is the source of the next.
struct stream {
    /// Starts the next morsel; false if there is no more input. One call at a time.
    std::function<bool(morsel&)> claim;
    bool claim_is_user_code = false;
    /// Another stream runs at the same time, and has a use for the cores that this one leaves idle.
    bool shares_cores = false;
    std::vector<step> steps;
    std::size_t first_stage = 0;
    std::size_t last_stage = 0;
    /// Streams that run to their end, in this order, before this one starts. One that stands in several
    /// such lists runs once.
    std::vector<std::shared_ptr<stream>> before;
    /// Streams whose morsels come first, one stream after the other, and go on through this one's steps.
    /// Each runs at most once, also if this stream is copied.
    std::vector<std::shared_ptr<stream>> parts;
    /// Run before `at_end`, if the source was read to its end.
    std::function<void()> at_input_end;
    /// Run after the last morsel, unless the stream has failed.
    std::vector<std::function<void()>> at_end;
    /// Run once the stream's threads have stopped, for whatever reason, and before `at_end`. They do not throw.
    std::vector<std::function<void()>> at_shut_down;
    /// A step needs all of the input, so a later stage that says stop does not end the stream.
    bool must_drain = false;
    /// The input is one element of a called fragment, so it is no sign of a wrong file if all of it is bad.
    bool may_be_all_bad = false;
    /// Each file of the source must have a good row, not only all of them together.
    bool has_separate_inputs = false;
    /// Requested when the stream has ended, for whatever reason.
    cancellation stop;

    /// Registers a stage that follows the last one, and returns its number.
    std::size_t add_stage(run_context& run, std::string name, std::optional<bad_row_policy> const& policy = {},
                          stage_role role = stage_role::stage) {
        stop.follow(run.signals());
        return last_stage = run.books.add_stage(std::move(name), role, last_stage, policy);
    }

    /// Registers a sink. In a trial it only counts the rows, and the result is false.
    [[nodiscard]] bool add_sink(run_context& run, std::string name, std::optional<bad_row_policy> const& policy) {
        add_stage(run, std::move(name), policy, stage_role::sink);
        if (run.is_trial) add_step(step_mode::parallel, [](morsel& piece) { piece.count_rows(); });
        return !run.is_trial;
    }

    /// Adds a step of the last stage.
    void add_step(step_mode mode, std::function<void(morsel&)> work) {
        steps.push_back({mode, last_stage, std::move(work)});
    }

    /// Becomes a new stream that runs after this one, and whose source is this one's last stage.
    void start_next() {
        auto earlier = std::make_shared<stream>(std::exchange(*this, {}));
        first_stage = last_stage = earlier->last_stage;
        stop.follow(earlier->stop);
        before.push_back(std::move(earlier));
    }
};

/// Gives a stream no input.
inline bool claim_nothing(morsel&) { return false; }

inline void plan::build(stream& flow, run_context& run) const {
    for (auto const& node : nodes().subspan(run.reuse ? run.reuse(*this, flow) : 0)) node->build(flow, run);
}

} // namespace penstock::detail
