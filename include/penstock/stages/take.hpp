#pragma once

#include <penstock/engine/chain.hpp>

#include <cstdint>

namespace penstock {
namespace detail {

struct take_stage {
    std::uint64_t limit;

    template <class In>
    using output = In;
    static constexpr bool ordered = true;
    static constexpr bool only_drops = true;
    static constexpr yields gives = yields::at_most_one;

    std::string describe() const { return fmt::format("take({})", limit); }

    template <class In>
    std::uint64_t start() const {
        return limit;
    }

    template <class Row, class Next>
    flow push(Row const& element, std::uint64_t& left, Next& next) const {
        if (left == 0) return flow::stop;
        --left;
        return next(element) == flow::more && left > 0 ? flow::more : flow::stop;
    }
};

} // namespace detail

/// Keeps the first `limit` elements, and stops reading. What follows them is not counted, rejected or reported.
inline chain<detail::take_stage> take(std::uint64_t limit) { return chain(detail::take_stage{limit}); }

} // namespace penstock
