#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/expr/totals.hpp>
#include <penstock/stages/group_by.hpp>
#include <penstock/stages/window_functions.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace penstock {

template <label Name>
struct distance_is_zero {
    static_assert(never<did_you_mean<Name>>, "lag and lead need a distance of at least one row");
};

template <class Element>
struct window_needs_declared_columns {
    static_assert(never<Element>, "lag, lead and rank need declared columns, not the run-time group \"*\"");
};

namespace detail {

struct window_column {
    std::string description;
    std::function<std::unique_ptr<window_function>()> start;
    std::size_t output = 0; ///< The position of its result.
    bool looks_ahead = false;
};

struct window_terms {
    std::string name;
    std::vector<std::size_t> keys;
    std::vector<window_column> columns;
    std::size_t width; ///< Of the output.

    bool looks_ahead() const { return std::ranges::any_of(columns, &window_column::looks_ahead); }
};

template <class = void>
plan window_plan(window_terms const& terms);

template <bool Ahead, std::size_t Distance>
struct shifting {
    static constexpr label name = "shift";
};

template <bool Dense, label... Names>
struct ranking_rows {
    static constexpr label name = "rank";
};

/// What an argument of `window` makes of `In`: its `result` or a fault, and then its `column`.
template <class In, class Aggregate>
struct windowed {
    using result = aggregate_result<Aggregate, In>;

    static window_column column(Aggregate const& aggregate) {
        return {Aggregate::describe(),
                [made = make_accumulator<In>(aggregate)] { return std::make_unique<running_aggregate>(made); }};
    }
};

template <class In, label Column, label Name>
struct windowed<In, aggregate_of<Column, ranking, Name>> {
    using result = aggregate_result<aggregate_of<Column, ranking, Name>, In>;

    static window_column column(aggregate_of<Column, ranking, Name> const& aggregate) {
        return {aggregate.describe(), [share = aggregate.function.share] {
                    return std::make_unique<running_quantile<plain<column_type<In, Column>>>>(
                        position_in<fields_of<In>, Column>, share);
                }};
    }
};

template <class In, label Column, bool Ahead, std::size_t Distance, label Name>
struct windowed<In, aggregate_of<Column, shifting<Ahead, Distance>, Name>> {
    using value = column_type<In, Column>;
    using result = unless_fault<nullable<value>, value, require<(Distance > 0), distance_is_zero<Column>>,
                                require<Column.view() != "*", window_needs_declared_columns<In>>,
                                std::conditional_t<Ahead, as_table<In>, void>>;

    static window_column column(auto const&) {
        using function = std::conditional_t<Ahead, later_value<value>, earlier_value<value>>;
        return {.description = describe_call(Ahead ? "lead" : "lag", Column.view()),
                .start = [] { return std::make_unique<function>(position_in<fields_of<In>, Column>, Distance); },
                .looks_ahead = Ahead};
    }
};

template <class In, label Column, bool Dense, label... Names, label Name>
struct windowed<In, aggregate_of<Column, ranking_rows<Dense, Names...>, Name>> {
    using result = unless_fault<std::int64_t, key_columns<In, Names...>,
                                require<((Names.view() != "*") && ...), window_needs_declared_columns<In>>>;

    static window_column column(auto const&) {
        return {describe_call(Dense ? "dense_rank" : "rank", list_of_names<Names...>()),
                [] { return std::make_unique<running_rank>(schema_of<In>(), positions_in<In, Names...>(), Dense); }};
    }
};

template <class In, class Keys, class... Functions>
consteval auto check_window() {
    using first_fault = unless_fault<void, require<record<In>, elements_have_no_columns<In>>, Keys,
                                     typename windowed<In, Functions>::result...>;
    if constexpr (is_fault<first_fault>) return type_tag<first_fault>{};
    else
        return type_tag<distinct_row<
            joined_row<fields_of<In>, row<field<Functions::name, typename windowed<In, Functions>::result>...>>>>{};
}

template <class By, class... Functions>
struct window_stage;

template <label... Names, class... Functions>
struct window_stage<by_columns<Names...>, Functions...> : planned_stage {
    boost::hana::basic_tuple<Functions...> functions;

    template <class In>
    static auto checked() {
        return check_window<In, key_columns<In, Names...>, Functions...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;
    static constexpr yields gives = yields::one;

    template <class In>
    window_terms terms() const {
        window_terms made{list_of_names<Names...>(), positions_in<In, Names...>(), {}, width_of<In>};
        boost::hana::unpack(functions, [&](Functions const&... each) {
            (made.columns.push_back(windowed<In, Functions>::column(each)), ...);
        });
        for (window_column& each : made.columns) {
            each.output = made.width++;
            add_to_list(made.name, each.description);
        }
        made.name = describe_call("window", made.name);
        return made;
    }

    template <class In>
    plan attach() const {
        return window_plan(terms<In>());
    }
};

template <label Name>
struct number_rows_stage : window_stage<by_columns<>, aggregate_of<whole_row, counting, Name>> {
    template <class In>
    plan attach() const {
        window_terms made = this->template terms<In>();
        made.name = describe_call("number_rows", Name.view());
        return window_plan(made);
    }
};

} // namespace detail

/// In a window, the column's value `Distance` rows earlier with the same key; null if there is no such row.
template <label Column, std::size_t Distance = 1>
inline constexpr detail::aggregate_of<Column, detail::shifting<false, Distance>> lag{};

/// The same for a later row. It makes the window hold all rows until its input ends.
template <label Column, std::size_t Distance = 1>
inline constexpr detail::aggregate_of<Column, detail::shifting<true, Distance>> lead{};

/// In a window, the row's place from 1, which ties share: 1, 1, 3. Each key's rows must be sorted by `Names`.
template <label... Names>
    requires(sizeof...(Names) > 0)
inline constexpr detail::aggregate_of<detail::whole_row, detail::ranking_rows<false, Names...>, "rank"> rank{};

/// The same without gaps after ties: 1, 1, 2.
template <label... Names>
    requires(sizeof...(Names) > 0)
inline constexpr detail::aggregate_of<detail::whole_row, detail::ranking_rows<true, Names...>, "dense_rank">
    dense_rank{};

/// Adds a column for each function of the rows with the same key, in input order: an aggregate over those up to
/// and including this one, `lag`, `lead`, `rank` or `dense_rank`. A null key is a key of its own.
template <label... Names, class... Functions>
    requires(sizeof...(Functions) > 0)
auto window(detail::by_columns<Names...>, Functions const&... functions) {
    return chain(detail::window_stage<detail::by_columns<Names...>, Functions...>{
        {}, boost::hana::basic_tuple<Functions...>(functions...)});
}

/// Adds the column `Name`, which numbers the rows from 1.
template <label Name>
inline constexpr chain<detail::number_rows_stage<Name>> number_rows(detail::number_rows_stage<Name>{});

} // namespace penstock
