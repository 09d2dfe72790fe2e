#pragma once

#include <penstock/engine/attach.hpp>
#include <penstock/engine/calling.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>

namespace penstock {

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
        else take<out>(parts);
    }
    fragment(detail::broken const&);

    detail::call_result<Out, Gives> operator()(In const& element) const {
        return direct_ ? direct_(element) : detail::call_stages<Gives>(element, *this);
    }

    template <class From>
    detail::plan attach() const {
        return detail::projection_plan<From, In>() + plan_;
    }

private:
    template <class Given, class... Stages>
    void take(chain<Stages...> const& parts) {
        plan_ = detail::plan_of_stages<In>(parts) + detail::projection_plan<Given, Out>();
        if constexpr (!(detail::planned<Stages> || ...))
            boost::hana::unpack(parts.stages, [this](Stages const&... each) {
                if (detail::need_a_run(each...)) return;
                direct_ = [each...](In const& element) {
                    return detail::call_directly<Gives>(element, each..., detail::projection<Out>{});
                };
            });
    }

    detail::plan plan_;
    std::function<detail::call_result<Out, Gives>(In const&)> direct_; ///< Empty if a call needs a run.
};

} // namespace penstock
