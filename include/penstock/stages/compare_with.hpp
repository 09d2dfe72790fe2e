#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/select.hpp>

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

template <label Name>
struct column_is_in_one_table_only {
    static_assert(never<did_you_mean<Name>>,
                  "only one of the two tables has this column: rename it, or name it in ps::ignoring");
};

template <label Name, class Old, class New>
struct compared_columns_differ_in_type {
    static_assert(never<Old>, "the column has the first type in the old table and the second in the new: ps::cast one");
};

template <class Table>
struct cannot_compare_run_time_columns {
    static_assert(never<Table>, "compare_with needs declared columns: declare them, or use ps::unpivot_as first");
};

template <class Table>
struct old_table_needs_rows {
    static_assert(never<Table>, "the old table is a pipeline or a range: read a file with ps::extract");
};

namespace detail {

/// One of two tables: its columns, and where the keys and the compared values stand, in matching order.
struct compared_table {
    schema const& columns;
    std::vector<std::size_t> keys;
    std::vector<std::size_t> values;
};

struct comparison_terms {
    std::string name;
    plan old_plan;
    compared_table old_table;
    compared_table new_table;

    std::size_t width() const { return new_table.keys.size() + 4; }
};

template <class = void>
plan comparison_plan(comparison_terms const& terms);

template <label... Names>
struct ignored_columns {};

template <label Name, class Old, class New>
using comparable_column = unless_fault<
    void, require<!any_fault<Old, New>, column_is_in_one_table_only<Name>>,
    require<std::is_same_v<plain<Old>, plain<New>>, compared_columns_differ_in_type<Name, plain<Old>, plain<New>>>,
    require<!std::is_same_v<New, columns>, cannot_compare_run_time_columns<New>>>;

template <class Old, class New, class... Fields>
auto check_compared(type_tag<row<Fields...>>)
    -> unless_fault<void,
                    comparable_column<Fields::name, column_type<Old, Fields::name>, column_type<New, Fields::name>>...>;

template <class Old, class By, class Ignored>
struct compare_stage;

template <class Old, label... Keys, label... Ignored>
struct compare_stage<Old, by_columns<Keys...>, ignored_columns<Ignored...>> : planned_stage {
    plan old_plan;

    template <class Table>
    using values_in = decltype(drop_fields<Keys..., Ignored...>(type_tag<fields_of<Table>>{}));

    template <class In>
    static consteval auto check() {
        using first_fault =
            unless_fault<void, columns_named<In, Keys...>, columns_named<Old, Keys...>, as_table<In>, as_table<Old>,
                         std::conditional_t<is_fault<column_type<Old, Ignored>>, column_type<In, Ignored>, void>...>;
        if constexpr (is_fault<first_fault>) {
            return type_tag<first_fault>{};
        } else {
            using text = std::optional<std::string>;
            using made =
                row<field<Keys, nullable<column_type<In, Keys>, is_optional<column_type<Old, Keys>>>>...,
                    field<"change", std::string>, field<"column", text>, field<"old", text>, field<"new", text>>;
            using compared = joined_row<columns_named<In, Keys...>, values_in<In>, values_in<Old>>;
            return type_tag<
                unless_fault<distinct_row<made>, decltype(check_compared<Old, In>(type_tag<compared>{}))>>{};
        }
    }
    template <class In>
    using output = typename decltype(check<In>())::type;

    template <class Table, class... Values>
    static compared_table table_of(type_tag<row<Values...>>) {
        return {schema_of<Table>(), positions_in<Table, Keys...>(), positions_in<Table, Values::name...>()};
    }

    template <class In>
    plan attach() const {
        type_tag<values_in<In>> const values;
        return comparison_plan({describe_call("compare_with", list_of_names<Keys...>()), old_plan,
                                table_of<Old>(values), table_of<In>(values)});
    }
};

} // namespace detail

/// Columns that `compare_with` passes over. One table may lack them.
template <label... Names>
inline constexpr detail::ignored_columns<Names...> ignoring{};

/// How the rows differ from those of `old`, a pipeline or range that is read in the same run. Each difference is a
/// row: the key, "change" (added, removed or changed), "column", "old" and "new". A repeated key is an error.
template <class Range, label... Keys, label... Ignored>
    requires(sizeof...(Keys) > 0)
auto compare_with(Range&& old, detail::by_columns<Keys...> keys, detail::ignored_columns<Ignored...> ignored = {}) {
    using table = std::remove_cvref_t<Range>;
    if constexpr (std::is_same_v<table, detail::broken>) {
        return detail::broken{};
    } else if constexpr (detail::any_range<Range>) {
        return chain(detail::compare_stage<detail::element_of<Range>, decltype(keys), decltype(ignored)>{
            {}, detail::plan_of_rows(std::forward<Range>(old))});
    } else {
        old_table_needs_rows<table>{};
        return detail::broken{};
    }
}

} // namespace penstock
