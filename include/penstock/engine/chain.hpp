#pragma once

#include <penstock/engine/attach.hpp>
#include <penstock/engine/fusion.hpp>
#include <penstock/engine/range_source.hpp>
#include <penstock/engine/source_steps.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace penstock {
namespace detail {

template <class T, yields Count>
using call_result = std::conditional_t<Count == yields::one, T,
                                       std::conditional_t<Count == yields::many, std::vector<T>, std::optional<T>>>;

/// Gathers what a called fragment gives.
template <class Out, yields Count>
struct collecting_end {
    std::conditional_t<Count == yields::many, std::vector<Out>, std::optional<Out>> found;

    template <class T>
    void take(borrowed<T> const& element, morsel&) {
        add(codec<T>::own(element));
    }
    void add(Out element) {
        if constexpr (Count == yields::many) found.push_back(std::move(element));
        else found.emplace(std::move(element));
    }
    call_result<Out, Count> result() {
        if constexpr (Count != yields::one) return std::move(found);
        else if (found) return std::move(*found);
        else fail(cause::data, "the fragment dropped the element as a bad row");
    }
};

/// Runs stages that are known to fit on one element.
template <yields Count, class In, class... Stages>
auto call_stages(In const& element, Stages const&... stages) {
    using out = outcome_of<owned<In>, Stages...>;
    if constexpr (std::is_same_v<out, written>) {
        return detail::attach(read_range(std::span(&element, 1)), stages...).run();
    } else {
        collecting_end<out, Count> end;
        if constexpr ((!planned<Stages> && ...)) {
            if (!(own_policy(stages).has_value() || ...)) {
                morsel piece;
                fused<owned<In>, decltype(end), Stages...> direct(stages...);
                direct.enter(piece, 0, end);
                direct.push(lend<owned<In>>(element));
                if (!piece.halt) direct.flush();
                if (piece.halt) std::rethrow_exception(piece.halt->problem);
                return end.result();
            }
        }
        if constexpr (((planned<Stages> || requires { stages.bad_rows(); }) || ...)) {
            pipeline<owned<In>> const alone(
                access::plan_of(read_range(std::span(&element, 1))) +
                plan(plan_node{{}, [](stream& flow, run_context&) { flow.may_be_all_bad = true; }}));
            for (out const& each : detail::attach(alone, stages...)) end.add(each);
        }
        return end.result();
    }
}

} // namespace detail

/// Stages without a source. They are checked against whatever they are attached to or called with.
template <class... Stages>
class [[nodiscard, gnu::warn_unused]] chain {
public:
    static constexpr yields gives = std::max({yields::one, detail::yield_of<Stages>()...});

    constexpr explicit chain(Stages... parts) : stages(std::move(parts)...) {}

    /// Runs the stages on one element. The result is a `T`, an `optional<T>` or a `vector<T>`, as the stages
    /// may drop or multiply elements; if they end in a sink, it is the summary.
    template <class Element>
    auto operator()(Element const& element) const {
        using out = detail::outcome_of<owned<Element const>, Stages...>;
        if constexpr (detail::is_fault<out>) {
            typename out::mistake{};
            return detail::broken::anything{};
        } else {
            std::decay_t<Element const> const& value = element;
            return boost::hana::unpack(
                stages, [&](Stages const&... parts) { return detail::call_stages<gives>(value, parts...); });
        }
    }

    boost::hana::basic_tuple<Stages...> stages;
};

/// Stages with a declared input and output, and no other trace of their types, so that they can be compiled in a
/// source file of their own. `Gives` sets what a call returns.
template <class In, class Out, yields Gives = yields::many>
class [[nodiscard]] fragment;

template <class Declared, class Actual>
struct fragment_gives_another_type {
    static_assert(never<Declared>, "the fragment is declared to give the first type, but its stages give the second");
};

template <class Stages>
struct fragment_may_give_more {
    static_assert(never<Stages>,
                  "the stages may drop or multiply elements: declare ps::yields::at_most_one or ps::yields::many");
};

namespace detail {

template <class T>
inline constexpr bool is_chain = false;
template <class... Stages>
inline constexpr bool is_chain<chain<Stages...>> = true;

/// Gives elements as a `To` that they fit.
template <class To>
struct projection {
    template <class In>
    using output = To;
    static constexpr yields gives = yields::one;

    std::string describe() const { return "declared columns"; }
    template <class Row, class Next>
    flow push(Row const& element, Next& next) const {
        return next(project<To>(element));
    }
};

/// The nodes that turn a `From` into a `To` that it fits; none if their cells are the same.
template <class From, class To>
plan projection_plan() {
    if constexpr (std::is_same_v<borrowed<From>, borrowed<To>>) return {};
    else return pending<From>().then(projection<To>{}).seal();
}

/// The nodes of stages that are known to fit `In`.
template <class In, class... Stages>
plan plan_of_stages(chain<Stages...> const& parts) {
    return access::plan_of(boost::hana::unpack(
        parts.stages, [](Stages const&... each) { return detail::attach(pipeline<In>(plan()), each...); }));
}

} // namespace detail

template <class In, class Out, yields Gives>
class fragment : public detail::planned_stage {
public:
    using input = In;
    template <class From>
    using output = detail::unless_fault<Out, detail::fit<From, In>>;
    static constexpr yields gives = Gives;

    template <class... Stages>
    fragment(chain<Stages...> const& parts) {
        using out = detail::outcome_of<In, Stages...>;
        if constexpr (detail::is_fault<out>) typename out::mistake{};
        else if constexpr (detail::is_fault<detail::fit<out, Out>>) fragment_gives_another_type<Out, out>{};
        else if constexpr (chain<Stages...>::gives > Gives) fragment_may_give_more<chain<Stages...>>{};
        else plan_ = detail::plan_of_stages<In>(parts) + detail::projection_plan<out, Out>();
    }
    fragment(detail::broken const&);

    detail::call_result<Out, Gives> operator()(In const& element) const {
        return detail::call_stages<Gives>(element, *this);
    }

    template <class From>
    detail::plan attach() const {
        return detail::projection_plan<From, In>() + plan_;
    }

private:
    detail::plan plan_;
};

} // namespace penstock
