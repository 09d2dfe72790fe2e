#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/engine/ends.hpp>
#include <penstock/engine/sink_group.hpp>

#include <string>

namespace penstock {
namespace detail {

struct write_stage : planned_stage {
    sink_terms terms;

    static constexpr bool is_sink = true;
    template <class In>
    using output = unless_fault<written, as_table<In>>;

    template <class In>
    plan attach() const {
        return sink_plan(terms, schema_of<In>());
    }
};

} // namespace detail

/// Ends a pipeline in a sink. A file or table changes only if the whole run succeeds.
template <sink Sink>
auto write(Sink const& target) {
    return chain(
        detail::write_stage{{}, {"write " + std::string(target.describe()), target, detail::own_policy(target)}});
}

/// Writes the same rows to each of several sinks, in one pass. They commit together.
template <sink First, sink Second, sink... Rest>
auto write(First const& first, Second const& second, Rest const&... rest) {
    detail::sink_group all{{first, second, rest...}};
    for (auto const& own : {detail::own_policy(first), detail::own_policy(second), detail::own_policy(rest)...}) {
        if (own && all.policy && own->terms() != all.policy->terms())
            detail::fail(cause::usage, "the sinks of one write are one stage, so they cannot have different .bad_rows");
        if (own) all.policy = own;
    }
    return penstock::write(all);
}

} // namespace penstock
