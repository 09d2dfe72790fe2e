#pragma once

#include <penstock/schema/codec.hpp>
#include <penstock/schema/columns.hpp>
#include <penstock/schema/list.hpp>
#include <penstock/schema/records.hpp>

#include <utility>

// An element is what flows through a pipeline: a record, which is one cell for each column, or a plain value.
namespace penstock {
namespace detail {

template <class... Fields>
struct owner<row<Fields...>> {
    using type = row<field<Fields::name, owned<typename Fields::type>>...>;
};

template <class T, class Row = fields_of<T>, class Indices = std::make_index_sequence<Row::width>>
struct record_codec;

template <class T, class... Fields, std::size_t... Is>
struct record_codec<T, row<Fields...>, std::index_sequence<Is...>> {
    using view = row<field<Fields::name, borrowed<typename Fields::type>>...>;
    static constexpr bool is_cell = (codec<typename Fields::type>::is_cell && ...);

    static column describe() {
        column type{.type = kind::record};
        column (*const describers[])() = {&codec<typename Fields::type>::describe...};
        for (std::size_t i = 0; i < view::width; ++i) type.children.emplace_back(describers[i]()).name = view::names[i];
        return type;
    }
    template <class Record>
    static view borrow(Record const& from) {
        return view(lend<typename Fields::type>(member<Is>(from))...);
    }
    static T own(view const& from) {
        if constexpr (std::is_same_v<T, row<Fields...>>) {
            return T(codec<typename Fields::type>::own(member<Is>(from))...);
        } else {
            T made{};
            assign(made, from);
            return made;
        }
    }
    static void assign(T& target, view const& from) { (detail::assign(member<Is>(target), member<Is>(from)), ...); }

    [[gnu::always_inline]] static view load_cells(cell const* cells) {
        return view(codec<typename Fields::type>::load(cells[Is])...);
    }
    [[gnu::always_inline]] static void store_cells(view const& from, cell* cells, arena& memory) {
        ((cells[Is] = codec<typename Fields::type>::store(member<Is>(from), memory)), ...);
    }
    static view load(cell const& from) { return load_cells(from.items); }
    static cell store(view const& from, arena& memory) {
        cell* const cells = memory.allocate<cell>(view::width);
        store_cells(from, cells, memory);
        return cell::of_items(kind::record, cells, view::width);
    }
};

template <record T>
struct codec<T> : record_codec<T> {};

template <class T>
inline constexpr std::size_t width_of = 1;
template <record T>
inline constexpr std::size_t width_of<T> = fields_of<T>::width;

template <class T>
[[gnu::always_inline]] inline decltype(auto) load_element(cell const* cells) {
    if constexpr (record<T>) return codec<T>::load_cells(cells);
    else return codec<T>::load(*cells);
}

template <class T>
[[gnu::always_inline]] inline void store_element(borrowed<T> const& element, cell* cells, arena& memory) {
    if constexpr (record<T>) codec<T>::store_cells(element, cells, memory);
    else *cells = codec<T>::store(element, memory);
}

template <class... Fields>
auto check_cells(type_tag<row<Fields...>>) -> unless_fault<
    void, require<codec<typename Fields::type>::is_cell, not_a_cell_type<Fields::name, typename Fields::type>>...>;

template <class T>
consteval auto check_table() {
    if constexpr (is_fault<T>) return type_tag<T>{};
    else if constexpr (!record<T>)
        return type_tag<unless_fault<T, require<codec<T>::is_cell, not_a_cell_type<"value", T>>>>{};
    else if constexpr (!codec<T>::is_cell) return type_tag<decltype(check_cells(type_tag<fields_of<T>>{}))>{};
    else return type_tag<unless_fault<T, distinct_row<fields_of<T>>>>{};
}

/// `T`, or a fault unless it can be read and written.
template <class T>
using as_table = typename decltype(check_table<T>())::type;

template <class T>
consteval bool would_dangle() {
    if constexpr (record<T>) return holds_views<fields_of<T>>;
    else return holds_views<T>;
}

template <class T>
using as_copyable = unless_fault<T, require<std::is_copy_constructible_v<T>, element_cannot_be_copied<T>>>;

/// The owned type `T` that a callable has made, or a fault unless it can travel.
template <class T>
using as_element = unless_fault<T, as_copyable<T>, require<!would_dangle<T>(), borrowed_text_would_dangle<T>>>;

template <label Name, class Has, class Wants>
using same_column = std::conditional_t<
    is_fault<Has> || std::is_same_v<borrowed<Has>, borrowed<owned<Wants>>>, Has,
    fault<std::conditional_t<std::is_same_v<plain<Has>, owned<Wants>>, nullable_used_as_plain_value<field<Name, Has>>,
                             column_has_another_type<Name, Has, Wants>>>>;

template <class From, class... Fields>
auto check_columns(type_tag<row<Fields...>>)
    -> unless_fault<void, same_column<Fields::name, column_type<From, Fields::name>, typename Fields::type>...>;

template <class From, class To>
consteval auto check_fit() {
    if constexpr (std::is_same_v<borrowed<From>, borrowed<owned<To>>>) return type_tag<void>{};
    else if constexpr (record<From> && record<To>)
        return type_tag<decltype(check_columns<From>(type_tag<fields_of<To>>{}))>{};
    else if constexpr (std::is_same_v<plain<From>, owned<To>>) return refuse<nullable_used_as_plain_value<From>>;
    else return refuse<output_does_not_fit_input<From, To>>;
}

/// Void if a `From` can stand for a `To`: it is one, or it has all the columns of one. Otherwise a fault.
template <class From, class To>
using fit = typename decltype(check_fit<From, To>())::type;

/// The columns of the borrowed row `To`, taken by name.
template <class From, class... Fields>
[[gnu::always_inline]] inline row<Fields...> pick_columns(From const& from, type_tag<row<Fields...>>) {
    return row<Fields...>(from[col<Fields::name>]...);
}

/// A borrowed element as the borrowed form of a `To` that it fits.
template <class To, class View>
[[gnu::always_inline]] inline decltype(auto) project(View const& from) {
    if constexpr (std::is_same_v<View, borrowed<To>>) return (from);
    else return pick_columns(from, type_tag<borrowed<To>>{});
}

} // namespace detail

/// The run-time columns of an element type. A plain value is one column, named "value".
template <class T>
schema const& schema_of() {
    static schema const made = [] {
        column type = detail::codec<T>::describe();
        if constexpr (detail::record<T>) return std::move(type.children);
        type.name = "value";
        return schema{type};
    }();
    return made;
}

} // namespace penstock
