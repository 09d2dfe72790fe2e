#pragma once

#include <penstock/engine/pipe.hpp>
#include <penstock/engine/range_source.hpp>

#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

template <label Name>
struct column_is_not_in_every_input {
    static_assert(never<did_you_mean<Name>>,
                  "one input of concat has this column and another does not: ps::rename, ps::drop or ps::derive it");
};

template <label Name, class First, class Other>
struct inputs_differ_in_type {
    static_assert(never<First>, "two inputs of concat give this column different types: ps::cast one of them");
};

template <class Argument>
struct concat_takes_rows {
    static_assert(never<Argument>, "concat takes pipelines and ranges: write ps::extract<row type>(it) for a file");
};

namespace detail {

template <label Name, class A, class B>
using either_type = std::conditional_t<std::is_same_v<plain<A>, plain<B>>,
                                       std::conditional_t<std::is_convertible_v<B, A> && is_optional<A>, A, B>,
                                       fault<inputs_differ_in_type<Name, A, B>>>;

template <class Row, class... Fields>
auto check_all_present(type_tag<row<Fields...>>)
    -> unless_fault<void, require<row_has<Row, Fields::name>, column_is_not_in_every_input<Fields::name>>...>;

template <class B, class... Fields>
auto stack_fields(type_tag<row<Fields...>>) -> unless_fault<
    row<field<Fields::name, either_type<Fields::name, typename Fields::type, column_type<B, Fields::name>>>...>,
    either_type<Fields::name, typename Fields::type, column_type<B, Fields::name>>...>;

template <class A, class B>
consteval auto check_stacking() {
    if constexpr (any_fault<A, B> || std::is_same_v<A, B>) return type_tag<unless_fault<A, A, B>>{};
    else if constexpr (!record<A> || !record<B>) return type_tag<either_type<"value", A, B>>{};
    else {
        using names = unless_fault<void, decltype(check_all_present<fields_of<B>>(type_tag<fields_of<A>>{})),
                                   decltype(check_all_present<fields_of<A>>(type_tag<fields_of<B>>{}))>;
        if constexpr (is_fault<names>) return type_tag<names>{};
        else return type_tag<decltype(stack_fields<B>(type_tag<fields_of<A>>{}))>{};
    }
}

/// The type that can hold the elements of all `Ts`, or a fault.
template <class First, class... Rest>
struct stacked {
    using type = First;
};
template <class First, class Second, class... Rest>
struct stacked<First, Second, Rest...> : stacked<typename decltype(check_stacking<First, Second>())::type, Rest...> {};

template <class Input>
consteval auto check_concat_input() {
    if constexpr (any_range<Input>) return type_tag<as_copyable<element_of<Input>>>{};
    else return refuse<concat_takes_rows<std::remove_cvref_t<Input>>>;
}

struct concat_input {
    plan rows;
    schema const* columns;
};

template <class = void>
plan concat_plan(std::vector<concat_input> inputs);

} // namespace detail

/// The elements of pipelines or ranges, one input after the other. Columns are matched by name and stand in the
/// first input's order; one that is optional in any input is optional.
template <class... Inputs>
    requires(sizeof...(Inputs) > 0)
auto concat(Inputs&&... inputs) {
    if constexpr ((detail::is_broken<Inputs> || ...)) {
        return detail::broken{};
    } else {
        using out = typename detail::stacked<typename decltype(detail::check_concat_input<Inputs>())::type...>::type;
        if constexpr (detail::is_fault<out>) {
            typename out::mistake{};
            return detail::broken{};
        } else {
            using first = std::remove_cvref_t<detail::type_at<0, Inputs...>>;
            return detail::continued<first, out>(detail::concat_plan({detail::concat_input{
                detail::plan_of_rows(std::forward<Inputs>(inputs)), &schema_of<detail::element_of<Inputs>>()}...}));
        }
    }
}

} // namespace penstock
