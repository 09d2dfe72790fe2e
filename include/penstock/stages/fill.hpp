#pragma once

#include <penstock/expr/choice.hpp>
#include <penstock/expr/picks.hpp>
#include <penstock/stages/derive.hpp>
#include <penstock/stages/window.hpp>

#include <concepts>

namespace penstock {

template <label Name, class Type>
struct column_is_never_null {
    static_assert(never<Type>, "there is nothing to fill: declare the column as a std::optional, so that an empty "
                               "cell is null");
};

template <label Name, class Type>
struct fill_would_make_floats {
    static_assert(never<Type>, "this fill value would turn an exact column into floats: give an integer or a "
                               "ps::decimal, or ps::cast the column first");
};

namespace detail {

template <class In, label Name, class Type = column_type<In, Name>>
using as_fillable = unless_fault<void, Type, require<is_optional<Type>, column_is_never_null<Name, Type>>>;

template <label Name, class Function>
struct fill_null_stage : derive_stage<Name, true, Function> {
    template <class In, class Old = plain<column_type<In, Name>>, class New = result_of<Function, In>>
    using filled = unless_fault<
        with_replaced<In, Name, Name, New>, as_fillable<In, Name>,
        require<std::floating_point<Old> || !std::floating_point<plain<New>>, fill_would_make_floats<Name, Old>>>;
    template <class In>
    using output = filled<In>;

    std::string describe() const { return describe_call("fill_null", Name.view()); }
};

template <class By, label... Names>
struct fill_down_stage;

template <label... Keys, label... Names>
struct fill_down_stage<by_columns<Keys...>, Names...> : planned_stage {
    template <class In>
    static auto checked() {
        return type_tag<unless_fault<In, as_fillable<In, Names>..., key_columns<In, Keys...>>>{};
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;
    static constexpr yields gives = yields::one;

    template <class In>
    plan attach() const {
        window_terms terms{describe_call("fill_down", list_of_names<Names...>()),
                           positions_in<In, Keys...>(),
                           {latest<In, Names>()...},
                           width_of<In>};
        return window_plan(terms);
    }

    template <class In, label Name>
    static window_column latest() {
        window_column made = windowed<In, std::remove_const_t<decltype(last<Name>)>>::column(last<Name>);
        made.output = position_in<fields_of<In>, Name>;
        return made;
    }
};

/// A stage that can also be given keys, which make another.
template <label... Names>
struct filling_down {
    static auto as_stages() { return chain(fill_down_stage<by_columns<>, Names...>{}); }

    template <label... Keys>
    auto operator()(by_columns<Keys...>) const {
        return chain(fill_down_stage<by_columns<Keys...>, Names...>{});
    }
};

} // namespace detail

/// Replaces the nulls of these columns by a constant or an expression. They stay `optional` only if that is.
template <label... Names, class Value>
    requires(sizeof...(Names) > 0)
auto fill_null(Value const& value) {
    return chain(
        detail::fill_null_stage<Names, decltype(coalesce(col<Names>, value))>{{coalesce(col<Names>, value)}}...);
}

/// Replaces each null in these columns by the latest value above it, if there is one. Call it with `by<...>` to
/// take only values of the same key.
template <label... Names>
    requires(sizeof...(Names) > 0)
inline constexpr detail::filling_down<Names...> fill_down{};

} // namespace penstock
