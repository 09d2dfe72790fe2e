#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/select.hpp>

#include <string>
#include <type_traits>

namespace penstock {

template <label Name, class Type, class Others>
struct unpivot_needs_one_type {
    static_assert(never<Type>, "these columns become one, but this one has the first type and others the second: "
                               "ps::cast it");
};

template <class Element>
struct run_time_columns_need_unpivot_as {
    static_assert(never<Element>, "run-time columns have no declared type: write "
                                  "ps::unpivot_as<ps::field<\"name\", std::string>, ps::field<\"value\", type>>()");
};

namespace detail {

template <label Label, label Value>
struct into_columns {};

/// The columns of `In` but `Names`, and then `Added`; or a fault if two share a name.
template <class In, class Added, label... Names>
using traded_columns = distinct_row<joined_row<decltype(drop_fields<Names...>(type_tag<fields_of<In>>{})), Added>>;

/// A borrowed `Out` whose first cells are taken by name from `from`, and whose last are `added`.
template <class Out, class Row, class... Added>
[[gnu::always_inline]] inline borrowed<Out> with_last_cells(Row const& from, Added const&... added) {
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
        return borrowed<Out>(from[col<Out::template field_at<Is>::name>]..., added...);
    }(std::make_index_sequence<Out::width - sizeof...(Added)>{});
}

template <class In, label Label, label Value, label... Names>
consteval auto check_unpivot() {
    using first = type_at<0, column_type<In, Names>...>;
    using first_fault =
        unless_fault<void, distinct_row<columns_named<In, Names...>>,
                     require<((Names.view() != "*") && ...), run_time_columns_need_unpivot_as<In>>,
                     require<std::is_same_v<plain<column_type<In, Names>>, plain<first>>,
                             unpivot_needs_one_type<Names, plain<column_type<In, Names>>, plain<first>>>...>;
    using value = nullable<plain<first>, (is_optional<column_type<In, Names>> || ...)>;
    if constexpr (is_fault<first_fault>) return type_tag<first_fault>{};
    else return type_tag<traded_columns<In, row<field<Label, std::string>, field<Value, value>>, Names...>>{};
}

template <label Label, label Value, label... Names>
struct unpivot_stage {
    template <class In>
    static auto checked() {
        return check_unpivot<In, Label, Value, Names...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;

    std::string describe() const { return describe_call("unpivot", list_of_names<Names...>()); }

    template <class Row, class Next>
    flow push(Row const& element, Next& next) const {
        return (give<Names>(element, next) && ...) ? flow::more : flow::stop;
    }

    template <label Name, class Row, class Next>
    static bool give(Row const& element, Next& next) {
        using out = typename Next::output;
        auto const& value = element[col<Name>];
        if constexpr (is_optional<column_type<Row, Name>>)
            if (!has_value(value)) return next(with_last_cells<out>(element, Name.view(), std::nullopt)) == flow::more;
        return next(with_last_cells<out>(element, Name.view(), plain_value(value))) == flow::more;
    }
};

} // namespace detail

/// Names the two columns that `unpivot` makes.
template <label Label, label Value>
inline constexpr detail::into_columns<Label, Value> into{};

/// Gives one row for each of the columns `Names`, null or not: the other columns, its name and its value.
template <label... Names, label Label, label Value>
    requires(sizeof...(Names) > 0)
auto unpivot(detail::into_columns<Label, Value>) {
    return chain(detail::unpivot_stage<Label, Value, Names...>{});
}

} // namespace penstock
