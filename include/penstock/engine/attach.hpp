#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/engine/stage.hpp>

#include <type_traits>

// Checks stages against an element type, and adds them to a pipeline.
namespace penstock {

template <class Stage>
struct stage_after_write {
    static_assert(never<Stage>, "nothing can follow write or print: move this stage before it");
};

namespace detail {

template <class In, class... Stages>
struct outcome {
    using type = In;
};
template <class In, class Stage, class... Rest>
    requires(!is_fault<In> && !std::is_same_v<In, written>)
struct outcome<In, Stage, Rest...> : outcome<output_of<Stage, In>, Rest...> {};
template <class Stage, class... Rest>
struct outcome<written, Stage, Rest...> {
    using type = fault<stage_after_write<Stage>>;
};

/// What `Stages` make of `In`, or their first fault.
template <class In, class... Stages>
using outcome_of = typename outcome<In, Stages...>::type;

template <class Stage>
concept planned = std::is_base_of_v<planned_stage, Stage>;

/// Adds stages that are known to fit.
template <class Pipeline>
Pipeline attach(Pipeline const& whole) {
    return whole;
}

template <class In, class Pending, class Stage, class... Rest>
auto attach(pipeline<In, Pending> const& front, Stage const& part, Rest const&... rest) {
    using out = output_of<Stage, In>;
    if constexpr (!planned<Stage>) {
        if (!access::unsealed(front)) fail(cause::usage, "the pipeline has no source");
        auto longer = access::unsealed(front)->then(part);
        return detail::attach(pipeline<out, decltype(longer)>(access::sealed(front), std::move(longer)), rest...);
    } else if constexpr (std::is_same_v<out, written>) {
        return task(access::plan_of(front) + part.template attach<In>());
    } else {
        using longer = continued<pipeline<In, Pending>, out>;
        return detail::attach(longer(access::plan_of(front) + part.template attach<In>()), rest...);
    }
}

} // namespace detail
} // namespace penstock
