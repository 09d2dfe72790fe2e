#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/stages/join_checks.hpp>

#include <type_traits>
#include <utility>

namespace penstock {

template <class Right>
struct join_needs_rows {
    static_assert(never<Right>, "the right side of a join is a pipeline or a range: read a file with ps::extract");
};

template <class... Arguments>
struct join_arguments_do_not_fit {
    static_assert(never<Arguments...>,
                  "a join takes ps::on<keys>, ps::as_of or both; then, at most once each, ps::right_on with as many "
                  "names as ps::on, and ps::one_to_many or ps::pair_off");
};

namespace detail {

/// The arguments of a join, sorted out by their types. `+` is missing for one that does not fit.
template <class On = on_columns<>, class RightOn = void, class AsOf = no_as_of, bool SaysRepeats = false>
struct join_request {
    AsOf as_of{};
    on_repeat repeats = on_repeat::refuse;
};

template <class RightOn, class AsOf, bool Says, label... Names>
auto operator+(join_request<on_columns<>, RightOn, AsOf, Says> so_far, on_columns<Names...>) {
    return join_request<on_columns<Names...>, RightOn, AsOf, Says>{so_far.as_of, so_far.repeats};
}
template <label... Ours, class AsOf, bool Says, label... Theirs>
    requires(sizeof...(Ours) == sizeof...(Theirs))
auto operator+(join_request<on_columns<Ours...>, void, AsOf, Says> so_far, right_on_columns<Theirs...>) {
    return join_request<on_columns<Ours...>, on_columns<Theirs...>, AsOf, Says>{so_far.as_of, so_far.repeats};
}
template <class On, class RightOn, bool Says, label Left, label Right, tolerance_in Unit>
auto operator+(join_request<On, RightOn, no_as_of, Says> so_far, as_of_columns<Left, Right, Unit> as_of) {
    return join_request<On, RightOn, decltype(as_of), Says>{as_of, so_far.repeats};
}
template <class On, class RightOn, class AsOf>
auto operator+(join_request<On, RightOn, AsOf, false> so_far, on_repeat repeats) {
    return join_request<On, RightOn, AsOf, true>{so_far.as_of, repeats};
}

template <class Request>
inline constexpr bool says_what_to_match = true;
template <class RightOn, bool Says>
inline constexpr bool says_what_to_match<join_request<on_columns<>, RightOn, no_as_of, Says>> = false;

template <class... Arguments>
concept fitting_join_arguments =
    says_what_to_match<decltype((join_request<>{} + ... + std::declval<Arguments const&>()))>;

/// The keys, and the time too if both sides have the same name for it.
template <label... Ours, label... Theirs>
auto paired_columns(on_columns<Ours...>, on_columns<Theirs...>, no_as_of) -> type_list<column_pair<Ours, Theirs>...>;
template <label... Ours, label... Theirs, label Left, label Right, tolerance_in Unit>
auto paired_columns(on_columns<Ours...>, on_columns<Theirs...>, as_of_columns<Left, Right, Unit>)
    -> std::conditional_t<Left.view() == Right.view(),
                          type_list<column_pair<Ours, Theirs>..., column_pair<Left, Right>>,
                          type_list<column_pair<Ours, Theirs>...>>;

/// The plan of a join, with the lines of its right side set in below its own.
template <class = void>
plan join_plan(join_terms terms, plan const& right);

template <class Row, label... Names>
join_side side_of_join(on_columns<Names...>) {
    return {&schema_of<Row>(), positions_in<Row, Names...>()};
}

template <class In, class Right, label Ours, label Theirs, tolerance_in Unit>
void set_as_of(join_terms& terms, as_of_columns<Ours, Theirs, Unit> const& as_of) {
    terms.left.time = position_in<fields_of<In>, Ours>;
    terms.right.time = position_in<fields_of<Right>, Theirs>;
    terms.direction = as_of.direction;
    terms.tolerance = as_of.tolerance / (std::is_same_v<plain<column_type<In, Ours>>, date> ? micros_per_day : 1);
}

template <join_kind Kind, class Right, class On, class RightOn, class AsOf>
struct join_stage : planned_stage {
    plan right;
    AsOf as_of;
    on_repeat repeats;

    template <class In>
    using output =
        typename decltype(check_join<Kind, In, Right, AsOf>(decltype(paired_columns(On{}, RightOn{}, AsOf{})){}))::type;

    template <class In>
    plan attach() const {
        join_terms terms{
            .kind = Kind, .repeats = repeats, .left = side_of_join<In>(On{}), .right = side_of_join<Right>(RightOn{})};
        if constexpr (!std::is_same_v<AsOf, no_as_of>) set_as_of<In, Right>(terms, as_of);
        return join_plan(std::move(terms), right);
    }
};

template <join_kind Kind, class Right, class On, class RightOn, class AsOf, bool Says>
auto requested_join(plan right, join_request<On, RightOn, AsOf, Says> const& request) {
    using stage = join_stage<Kind, Right, On, std::conditional_t<std::is_void_v<RightOn>, On, RightOn>, AsOf>;
    return chain(stage{{}, std::move(right), request.as_of, request.repeats});
}

template <join_kind Kind>
struct join_verb {
    template <class Right, class... Arguments>
    auto operator()(Right&& right, Arguments const&... arguments) const {
        using side = std::remove_cvref_t<Right>;
        if constexpr (std::is_same_v<side, broken>) {
            return broken{};
        } else if constexpr (!any_range<Right>) {
            join_needs_rows<side>{};
            return broken{};
        } else if constexpr (!fitting_join_arguments<Arguments...>) {
            join_arguments_do_not_fit<Arguments...>{};
            return broken{};
        } else {
            return requested_join<Kind, element_of<Right>>(plan_of_rows(std::forward<Right>(right)),
                                                           (join_request<>{} + ... + arguments));
        }
    }
};

} // namespace detail

/// `join(right, on<"key">)` gives each row that matches a row of `right`, a pipeline or range, with that row's other
/// columns. Rows keep their order, and a null key matches nothing. A key that stands twice on the right is an error.
inline constexpr detail::join_verb<detail::join_kind::inner> join{};

/// Like `join`, but a row without a match stays. The right columns are optional.
inline constexpr detail::join_verb<detail::join_kind::left> left_join{};

/// Like `left_join`, and then the right rows without a match. All columns but the keys are optional.
inline constexpr detail::join_verb<detail::join_kind::full> full_join{};

/// The rows that have a match, once each and unchanged.
inline constexpr detail::join_verb<detail::join_kind::semi> semi_join{};

/// The rows that have no match, unchanged.
inline constexpr detail::join_verb<detail::join_kind::anti> anti_join{};

} // namespace penstock
