#pragma once

#include <penstock/engine/chain.hpp>

#include <cstdint>

namespace penstock {
namespace detail {

template <class = void>
plan skip_plan(std::uint64_t count);

struct skip_stage : planned_stage {
    std::uint64_t count;

    template <class In>
    using output = In;
    static constexpr yields gives = yields::at_most_one;

    template <class In>
    plan attach() const {
        return skip_plan(count);
    }
};

} // namespace detail

/// Drops the first `count` elements that reach it.
inline chain<detail::skip_stage> skip(std::uint64_t count) { return chain(detail::skip_stage{{}, count}); }

} // namespace penstock
