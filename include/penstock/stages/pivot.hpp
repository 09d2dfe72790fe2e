#pragma once

#include <penstock/expr/picks.hpp>
#include <penstock/stages/group_by.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

template <class... Arguments>
struct pivot_needs_an_aggregate {
    static_assert(never<Arguments...>, "a pivot has no default aggregate: add one such as ps::sum<\"column\">, or "
                                       "ps::only<\"column\"> for one value to a cell");
};

template <class... Arguments>
struct pivot_needs_across {
    static_assert(never<Arguments...>,
                  "a pivot needs ps::across<\"column\">: one with declared keys, or any number without");
};

template <class Fill, class Cell>
struct fill_does_not_fit {
    static_assert(never<Fill>, "the fill value has the first type, but the pivot's cells have the second");
};

template <class Aggregate>
struct only_has_no_total {
    static_assert(never<Aggregate>,
                  "ps::only cannot be totalled: use an aggregate such as ps::sum, or leave out ps::totals");
};

namespace detail {

template <label Name, label... Keys>
struct across_column {};
template <class T>
struct fill_with {
    T value;
};
template <label Name>
struct totals_named {};
struct column_limit {
    std::size_t count;
};

template <class... As, class... Bs>
type_list<As..., Bs...> operator+(type_list<As...>, type_list<Bs...>);

/// Sorts a pivot's argument into one of four lists. What is nothing else has to be an aggregate.
template <class T, class Across = type_list<>, class Fills = type_list<>, class Totals = type_list<>,
          class Values = type_list<>>
struct sorted_argument {
    using across = Across;
    using fills = Fills;
    using totals = Totals;
    using values = Values;
};
template <class T>
struct pivot_argument : std::conditional_t<policy<T> || std::is_same_v<T, column_limit>, sorted_argument<T>,
                                           sorted_argument<T, type_list<>, type_list<>, type_list<>, type_list<T>>> {};
template <label Name, label... Keys>
struct pivot_argument<across_column<Name, Keys...>> : sorted_argument<void, type_list<across_column<Name, Keys...>>> {};
template <class T>
struct pivot_argument<fill_with<T>> : sorted_argument<void, type_list<>, type_list<T>> {};
template <label Name>
struct pivot_argument<totals_named<Name>>
    : sorted_argument<void, type_list<>, type_list<>, type_list<totals_named<Name>>> {};

template <class In, label Name, label... Keys>
auto check_across(across_column<Name, Keys...>) -> key_columns<In, Name>;
template <label Name, label... Keys>
consteval bool declares_keys(across_column<Name, Keys...>) {
    return sizeof...(Keys) > 0;
}

template <class Cell, class... Fills>
using check_fill =
    unless_fault<void, require<std::is_same_v<Fills, plain<Cell>> || (number<Fills> && number<plain<Cell>>),
                               fill_does_not_fit<Fills, Cell>>...>;

/// The columns of one value under declared keys.
template <class Value, class Cell, bool Prefixed, label Name, label... Keys, label... Totals>
consteval auto declared_key_columns(across_column<Name, Keys...>, type_list<totals_named<Totals>...>) {
    if constexpr (!Prefixed) return type_tag<row<field<Keys, Cell>..., field<Totals, Cell>...>>{};
    else
        return type_tag<
            row<field<joined_label<Value::name, Keys>, Cell>..., field<joined_label<Value::name, Totals>, Cell>...>>{};
}

/// In the row of totals, a key that is not text is null.
template <bool Totals, class... Fields>
auto keys_with_totals(type_tag<row<Fields...>>)
    -> row<field<Fields::name,
                 nullable<typename Fields::type, Totals && !std::is_same_v<typename Fields::type, std::string>>>...>;

template <class In, class By, class... Across, class... Fills, class... Totals, class... Values>
consteval auto check_pivot(type_list<Across...>, type_list<Fills...>, type_list<Totals...> totals,
                           type_list<Values...>) {
    constexpr bool declared = (declares_keys(Across{}) || ...);
    using first_fault = unless_fault<
        void, By, decltype(check_across<In>(Across{}))..., aggregate_result<Values, In>...,
        require<sizeof...(Across) == 1 || (sizeof...(Across) > 1 && !declared), pivot_needs_across<Across...>>,
        require<(sizeof...(Values) > 0), pivot_needs_an_aggregate<Across...>>>;
    if constexpr (is_fault<first_fault>) {
        return type_tag<first_fault>{};
    } else {
        using keys = decltype(keys_with_totals<(sizeof...(Totals) > 0)>(type_tag<By>{}));
        using rest = unless_fault<
            void, check_fill<aggregate_result<Values, In>, Fills...>..., distinct_row<row<field<Values::name, int>...>>,
            distinct_row<joined_row<By, decltype(check_across<In>(Across{}))...>>,
            require<sizeof...(Totals) == 0 || !std::is_same_v<typename Values::function_type, picking_only>,
                    only_has_no_total<Values>>...>;
        constexpr bool filled = sizeof...(Fills) > 0;
        constexpr bool prefixed = sizeof...(Values) > 1;
        using across = type_at<0, Across...>;
        if constexpr (is_fault<rest>) return type_tag<rest>{};
        else if constexpr (!declared) return type_tag<joined_row<keys, untyped>>{};
        else
            return type_tag<distinct_row<joined_row<
                keys,
                typename decltype(declared_key_columns<Values, nullable<plain<aggregate_result<Values, In>>, !filled>,
                                                       prefixed>(across{}, totals))::type...>>>{};
    }
}

class group_layout;

struct pivot_terms {
    std::string name;
    schema const* input = nullptr;
    std::vector<std::size_t> by{};
    std::vector<std::size_t> across{};
    std::vector<std::string_view> declared{}; ///< The keys, unless they are discovered.
    std::shared_ptr<group_layout const> layout{};
    std::function<cell(arena&)> fill{};
    std::optional<std::string_view> totals{}; ///< Their label.
    std::size_t max_columns = 10'000;
    std::optional<bad_row_policy> policy{};
    std::span<cell const> discovered{}; ///< Keys that get columns even if no row has them, one after the other.
};

/// It sets the `layout` of the terms.
template <class = void>
plan pivot_plan(pivot_terms terms, accumulators const& values);

/// Takes a pivot's arguments one by one.
template <class In>
struct pivot_builder {
    pivot_terms terms;
    accumulators values{};
    std::string text{};

    template <label Name, label... Keys>
    void take(across_column<Name, Keys...>) {
        terms.across.push_back(position_in<fields_of<In>, Name>);
        terms.declared = {Keys.view()...};
        add_to_list(text, "across " + std::string(Name.view()));
    }
    template <class T>
    void take(fill_with<T> const& fill) {
        terms.fill = [value = fill.value](arena& memory) { return codec<T>::store(lend<T>(value), memory); };
    }
    template <label Name>
    void take(totals_named<Name>) {
        terms.totals = Name.view();
    }
    void take(column_limit limit) { terms.max_columns = limit.count; }
    template <class T>
    void take(T const& other) {
        if constexpr (policy<T>) terms.policy.emplace(other);
        else add_to_list(text, values.emplace_back(make_accumulator<In>(other))->description);
    }
};

template <class By, class... Arguments>
struct pivot_stage;

template <label... Names, class... Arguments>
struct pivot_stage<by_columns<Names...>, Arguments...> : planned_stage {
    boost::hana::basic_tuple<Arguments...> arguments;

    template <class In>
    static auto checked() {
        return type_tag<typename decltype(check_pivot<In, key_columns<In, Names...>>(
            decltype((type_list<>{} + ... + typename pivot_argument<Arguments>::across{})){},
            decltype((type_list<>{} + ... + typename pivot_argument<Arguments>::fills{})){},
            decltype((type_list<>{} + ... + typename pivot_argument<Arguments>::totals{})){},
            decltype((type_list<>{} + ... + typename pivot_argument<Arguments>::values{})){}))::type>{};
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;

    template <class In>
    plan attach() const {
        pivot_builder<In> made{{"", &schema_of<In>(), positions_in<In, Names...>()}};
        boost::hana::unpack(arguments, [&](Arguments const&... each) { (made.take(each), ...); });
        made.terms.name = describe_call("pivot", list_of_names<Names...>(), made.text);
        return pivot_plan(std::move(made.terms), made.values);
    }
};

} // namespace detail

/// The column whose values become columns. With `Keys` those are ordinary columns, and any other value makes a
/// bad row; without, they are discovered and form the run-time group "*".
template <label Name, label... Keys>
inline constexpr detail::across_column<Name, Keys...> across{};

/// The value of cells that would be null.
template <class T>
detail::fill_with<owned<T const>> fill(T const& value) {
    return {value};
}

/// Adds a last row, and a last column for each value, that aggregate all the rows behind the others.
template <label Name>
inline constexpr detail::totals_named<Name> totals_as{};
inline constexpr detail::totals_named<"All"> totals{};

/// The most columns that discovered keys may make; 10,000 unless it is given.
constexpr detail::column_limit max_columns(std::size_t count) { return {count}; }

/// One row for each `by` key and one column for each `across` key and aggregate, sorted on both axes. The
/// further arguments come in any order: `across`, aggregates, `fill`, `totals`, `max_columns` and a policy.
template <label... Names, class... Arguments>
auto pivot(detail::by_columns<Names...>, Arguments const&... arguments) {
    return chain(detail::pivot_stage<detail::by_columns<Names...>, Arguments...>{
        {}, boost::hana::basic_tuple<Arguments...>(arguments...)});
}

} // namespace penstock
