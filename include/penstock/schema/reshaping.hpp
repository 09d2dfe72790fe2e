#pragma once

#include <penstock/schema/element.hpp>

#include <type_traits>
#include <utility>

// Rows with a column added or replaced: their types, and their borrowed values.
namespace penstock::detail {

template <label Old, class New, class... Fields>
auto replace_field(type_tag<row<Fields...>>)
    -> row<std::conditional_t<Fields::name.view() == Old.view(), New, Fields>...>;

template <class In, label Old, label Name, class Type>
consteval auto check_replacement() {
    if constexpr (any_fault<column_type<In, Old>, Type>)
        return type_tag<unless_fault<void, column_type<In, Old>, Type>>{};
    else if constexpr (Old.view() != Name.view() && row_has<fields_of<In>, Name>) return refuse<duplicate_column<Name>>;
    else return type_tag<decltype(replace_field<Old, field<Name, Type>>(type_tag<fields_of<In>>{}))>{};
}

/// The columns of `In` with `Old` replaced by `field<Name, Type>`, or a fault.
template <class In, label Old, label Name, class Type>
using with_replaced = typename decltype(check_replacement<In, Old, Name, Type>())::type;

template <class In, label Name, class Type>
consteval auto check_addition() {
    if constexpr (!record<In>) return refuse<elements_have_no_columns<In>>;
    else if constexpr (is_fault<Type>) return type_tag<Type>{};
    else if constexpr (row_has<fields_of<In>, Name>) return refuse<duplicate_column<Name>>;
    else return type_tag<joined_row<fields_of<In>, row<field<Name, Type>>>>{};
}

/// The columns of `In` and then `field<Name, Type>`, or a fault.
template <class In, label Name, class Type>
using with_added = typename decltype(check_addition<In, Name, Type>())::type;

template <class... Fields>
auto make_nullable(type_tag<row<Fields...>>) -> row<field<Fields::name, nullable<typename Fields::type>>...>;

template <class In>
consteval auto check_nullable() {
    if constexpr (record<In>) return type_tag<decltype(make_nullable(type_tag<fields_of<In>>{}))>{};
    else return type_tag<In>{};
}

/// The columns of `In`, each of which may be null.
template <class In>
using all_nullable = typename decltype(check_nullable<In>())::type;

template <std::size_t I, std::size_t At, class Row, class Value>
[[gnu::always_inline]] inline auto const& cell_or(Row const& from, Value const& value) {
    if constexpr (I == At) return value;
    else return member<I>(from);
}

/// A borrowed `Out` with the cells of `from`, but `value` at position `At`, which may be one past them.
template <class Out, std::size_t At, class Row, class Value>
[[gnu::always_inline]] inline borrowed<Out> with_cell(Row const& from, Value const& value) {
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) __attribute__((always_inline)) {
        return borrowed<Out>(cell_or<Is, At>(from, value)...);
    }(std::make_index_sequence<Out::width>{});
}

/// "a, b".
template <label... Names>
std::string list_of_names() {
    std::string list;
    (add_to_list(list, Names.view()), ...);
    return list;
}

} // namespace penstock::detail
