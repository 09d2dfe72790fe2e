#pragma once

#include <penstock/engine/pipe.hpp>
#include <penstock/stages/write.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

template <class LastStage>
struct branch_needs_a_sink {
    static_assert(never<LastStage>, "the rows of this branch go nowhere: end it in ps::write, ps::print or ps::expect");
};

template <class Argument>
struct not_a_branch {
    static_assert(never<Argument>, "a branch is a sink, or stages without a source that end in one");
};

namespace detail {

template <class... Expectations>
struct expect_stage;
template <class... Branches>
struct tee_stage;

/// Stages that have a use for their rows even if nothing follows.
template <class Stage>
inline constexpr bool may_end_branch = false;
template <class... Expectations>
inline constexpr bool may_end_branch<expect_stage<Expectations...>> = true;
template <class... Branches>
inline constexpr bool may_end_branch<tee_stage<Branches...>> = true;

/// Stands for an argument that is no branch, until `|` reports it.
template <class Argument>
struct no_branch : planned_stage {
    template <class In>
    using output = fault<not_a_branch<Argument>>;
};

template <class T>
auto as_branch(T const& part) {
    if constexpr (stages<T>) return as_chain(part);
    else if constexpr (sink<T>) return penstock::write(part);
    else return chain(no_branch<T>{});
}

template <class T>
using branch_of = decltype(as_branch(std::declval<T const&>()));

template <class In, class... Stages>
consteval auto check_branch(type_tag<chain<Stages...>>) {
    using out = outcome_of<In, Stages...>;
    using last = type_at<sizeof...(Stages) - 1, Stages...>;
    if constexpr (is_fault<out> || std::is_same_v<out, written> || may_end_branch<last>) return type_tag<out>{};
    else return refuse<branch_needs_a_sink<last>>;
}

/// A fault unless the chain `Branch` can take `In` and has a use for it.
template <class In, class Branch>
using branch_check = typename decltype(check_branch<In>(type_tag<Branch>{}))::type;

template <class = void>
plan tee_plan(std::vector<plan> const& stages);

template <class... Branches>
struct tee_stage : planned_stage {
    boost::hana::basic_tuple<Branches...> branches;

    template <class In>
    using output = unless_fault<In, branch_check<In, Branches>...>;
    static constexpr yields gives = yields::one;

    template <class In>
    plan attach() const {
        return boost::hana::unpack(branches,
                                   [](Branches const&... each) { return tee_plan({plan_of_stages<In>(each)...}); });
    }
};

} // namespace detail

/// Gives every element to each branch, and passes it on. A branch is a sink, or stages that end in one or in
/// `expect`. The input is read once and to its end, and all outputs commit or none does.
template <class... Branches>
    requires(sizeof...(Branches) > 0)
auto tee(Branches const&... branches) {
    using stage = detail::tee_stage<detail::branch_of<Branches>...>;
    return chain(stage{{}, decltype(stage::branches)(detail::as_branch(branches)...)});
}

} // namespace penstock
