#pragma once

#include <penstock/engine/segment.hpp>
#include <penstock/engine/stream.hpp>

#include <exception>
#include <memory>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Runs a segment as a step: a copy for each thread, or one for all if it is ordered.
class segment_step {
public:
    segment_step(segment_factory const& make, bool ordered, bool may_end_stream, std::size_t threads)
        : make_(make), ordered_(ordered), may_end_stream_(may_end_stream), copies_(ordered ? 1 : threads) {}

    void work(morsel& piece) {
        if (ordered_ && stopped_) return piece.rows.reset(0);
        if (piece.rows.empty() && !(ordered_ && piece.last)) return;
        std::unique_ptr<segment>& stages = copies_[ordered_ ? 0 : piece.worker];
        if (!stages) stages = make_();
        stages->enter(piece);
        try {
            push_and_flush(*stages, piece);
        } catch (...) {
            piece.fail_at(piece.current, std::current_exception());
        }
        stages->leave();
        std::swap(piece.rows, piece.spare);
    }

private:
    void push_and_flush(segment& stages, morsel& piece) {
        auto const problem = [&] { return piece.halt ? piece.halt->problem : nullptr; };
        std::exception_ptr const earlier = problem();
        bool const stops = stages.push_rows(piece) == flow::stop && problem() == earlier;
        if (stops && !ordered_) fail(cause::usage, "a stage that says flow::stop must be ordered");
        if (stops) stopped_ = true;
        if (stops && may_end_stream_) piece.stop_after(piece.current);
        else piece.current = no_record;
        if (ordered_ && (stops || piece.last) && !piece.failed()) stages.flush();
    }

    segment_factory const& make_;
    bool ordered_;
    bool may_end_stream_;
    bool stopped_ = false;
    std::vector<std::unique_ptr<segment>> copies_;
};

template <class>
plan segment_plan(std::vector<stage_terms> stages, bool ordered, segment_factory make) {
    plan_node node;
    for (stage_terms const& each : stages) node.lines.push_back({each.name, ordered ? "ordered" : "parallel"});
    node.build = [stages = std::move(stages), ordered, make = std::move(make)](stream& flow, run_context& run) {
        for (stage_terms const& each : stages) flow.add_stage(run, each.name, each.policy);
        auto const step = std::make_shared<segment_step>(make, ordered, !flow.must_drain, run.threads);
        flow.steps.push_back({ordered ? step_mode::user_code : step_mode::parallel, flow.last_stage + 1 - stages.size(),
                              [step](morsel& piece) { step->work(piece); }});
    };
    return node;
}

} // namespace penstock::detail
