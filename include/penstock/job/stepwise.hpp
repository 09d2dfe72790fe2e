#pragma once

#include <penstock/engine/attach.hpp>
#include <penstock/job/checkpoints/steps.hpp>

#include <utility>

// Which stages are fused is settled when a program is compiled, but whether to save after each is asked at run time.
// So these pipelines, and no others, are compiled both ways.
namespace penstock {
namespace detail {

/// A node that saves the rows so far if the run saves after every stage.
inline plan stage_checkpoint_plan(schema const* columns) {
    return plan_node{{}, [columns](stream& flow, run_context& run) { add_stage_checkpoint(flow, run, columns); }};
}

template <class Element>
plan stage_checkpoint_of() {
    if constexpr (is_fault<as_table<Element>>) return stage_checkpoint_plan(nullptr);
    else return stage_checkpoint_plan(&schema_of<Element>());
}

inline plan fused_or_apart(plan const& fused, plan const& apart) {
    if (fused.nodes().empty()) return {};
    return plan_node{fused.lines(), [fused, apart](stream& flow, run_context& run) {
                         bool const saves = !checkpoint_keeper::of(run)->options.every_stage.empty();
                         for (auto const& node : (saves ? apart : fused).nodes()) node->build(flow, run);
                     }};
}

/// Stands in for `pending`: the stages that give `Out`, both as the `Pending` ones to fuse and each by itself.
template <class Out, class Pending = pending<Out>>
struct pending_steps {
    plan first = stage_checkpoint_of<Out>();
    Pending together{};
    plan apart{};

    template <class Stage>
    auto then(Stage const& last) const {
        using out = output_of<Stage, Out>;
        return pending_steps<out, decltype(together.then(last))>{
            first, together.then(last), apart + pending<Out>().then(last).seal() + stage_checkpoint_of<out>()};
    }

    plan seal() const { return first + fused_or_apart(together.seal(), apart); }
};

template <class In, class Pending, class Out>
struct continuation<pipeline<In, pending_steps<In, Pending>>, Out> {
    using type = pipeline<Out, pending_steps<Out>>;
};

} // namespace detail

/// What `stepwise` gives. Converting it to a plain `pipeline<Out>` keeps the earlier stages apart, but no later ones.
template <class Out>
using stepwise_pipeline = pipeline<Out, detail::pending_steps<Out>>;

/// The same rows, in a pipeline that can be saved here and after each stage that is added: see
/// `checkpoint_options::every_stage`. Without that option its stages are fused as usual.
template <class Out, class Pending>
stepwise_pipeline<Out> stepwise(pipeline<Out, Pending> const& rows) {
    return stepwise_pipeline<Out>(detail::access::plan_of(rows));
}

inline detail::broken stepwise(detail::broken const&) { return {}; }

} // namespace penstock
