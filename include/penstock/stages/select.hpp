#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>

#include <type_traits>

namespace penstock {

template <class Element>
struct no_column_is_left {
    static_assert(never<Element>, "a row needs at least one column");
};

namespace detail {

template <label... Names>
inline constexpr auto is_among = [](std::string_view name) { return ((name == Names.view()) || ...); };

template <label... Names, class... Fields>
auto drop_fields(type_tag<row<Fields...>>)
    -> joined_row<std::conditional_t<is_among<Names...>(Fields::name.view()), row<>, row<Fields>>...>;

template <bool Keeps, class In, label... Names>
consteval auto check_selection() {
    if constexpr (Keeps || is_fault<columns_named<In, Names...>>)
        return type_tag<distinct_row<columns_named<In, Names...>>>{};
    else return type_tag<decltype(drop_fields<Names...>(type_tag<fields_of<In>>{}))>{};
}

template <bool Keeps, label... Names>
struct select_stage {
    template <class In>
    static auto checked() {
        return check_selection<Keeps, In, Names...>();
    }
    template <class In>
    using chosen = typename decltype(checked<In>())::type;
    template <class In>
    using output = unless_fault<chosen<In>, require<!std::is_same_v<chosen<In>, row<>>, no_column_is_left<In>>>;
    static constexpr yields gives = yields::one;

    std::string describe() const { return describe_call(Keeps ? "select" : "drop", list_of_names<Names...>()); }

    template <class Row, class Next>
    [[gnu::always_inline]] flow push(Row const& element, Next& next) const {
        return next(project<typename Next::output>(element));
    }
};

} // namespace detail

/// Keeps these columns, in this order.
template <label... Names>
inline constexpr chain<detail::select_stage<true, Names...>> select(detail::select_stage<true, Names...>{});

/// Keeps all columns but these.
template <label... Names>
inline constexpr chain<detail::select_stage<false, Names...>> drop(detail::select_stage<false, Names...>{});

} // namespace penstock
