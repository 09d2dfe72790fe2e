#pragma once

#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/join_arguments.hpp>

#include <type_traits>

// The columns that a join gives, or why its sides do not fit.
namespace penstock {

template <class Left, class Right>
struct join_keys_differ_in_type {
    static_assert(never<Left>, "these columns of the two sides cannot be matched: ps::cast one to the other's type");
};

template <label Name>
struct both_sides_have_column {
    static_assert(never<both_sides_have_column>,
                  "both sides of the join have this column: ps::rename or ps::drop one, or add it to ps::on");
};

template <class Column>
struct as_of_does_not_fit {
    static_assert(never<Column>, "as_of takes a date, timestamp or instant with a std::chrono tolerance, or a "
                                 "signed integer with an integer tolerance");
};

template <class Side>
struct join_needs_declared_columns {
    static_assert(never<Side>, "columns known only at run time cannot be on the right of a join, or on the left of a "
                               "full join: declare them, or swap the sides");
};

namespace detail {

struct no_as_of {};

/// Whether equal values of the two types are equal cells.
template <class A, class B>
consteval bool joinable() {
    if constexpr (whole_number<A> && whole_number<B>) return codec<A>::type == codec<B>::type;
    else return std::is_same_v<A, B>;
}

/// Two columns that are matched, and of which the output has only the left.
template <label Left, label Right>
struct column_pair {
    static constexpr auto left = Left;
    static constexpr auto right = Right;
};

template <class In, class Right, label Ours, label Theirs>
consteval auto check_pair() {
    using ours = column_type<In, Ours>;
    using theirs = column_type<Right, Theirs>;
    if constexpr (any_fault<ours, theirs>) return type_tag<unless_fault<void, ours, theirs>>{};
    else if constexpr (joinable<plain<ours>, plain<theirs>>()) return type_tag<void>{};
    else return refuse<join_keys_differ_in_type<field<Ours, ours>, field<Theirs, theirs>>>;
}

template <class In, class Right>
consteval auto check_as_of(type_tag<no_as_of>) {
    return type_tag<void>{};
}

template <class In, class Right, label Ours, label Theirs, tolerance_in Unit>
consteval auto check_as_of(type_tag<as_of_columns<Ours, Theirs, Unit>>) {
    using type = plain<column_type<In, Ours>>;
    constexpr bool is_time =
        std::is_same_v<type, date> || std::is_same_v<type, timestamp> || std::is_same_v<type, instant>;
    constexpr bool fits = is_time ? Unit != tolerance_in::numbers
                                  : whole_number<type> && std::is_signed_v<type> && Unit != tolerance_in::time;
    return type_tag<unless_fault<void, typename decltype(check_pair<In, Right, Ours, Theirs>())::type,
                                 require<fits, as_of_does_not_fit<field<Ours, type>>>>>{};
}

/// A left column of a full join. One of `Pairs` holds the values of both sides.
template <class Right, class Field, class... Pairs>
consteval auto full_join_column() {
    using ours = typename Field::type;
    constexpr std::size_t at =
        find_name(std::array<std::string_view, sizeof...(Pairs)>{Pairs::left.view()...}, Field::name.view());
    if constexpr (at == sizeof...(Pairs)) {
        return type_tag<nullable<ours>>{};
    } else {
        using theirs = column_type<Right, type_at<at, Pairs...>::right>;
        if constexpr (std::is_same_v<plain<ours>, plain<theirs>>) {
            return type_tag<nullable<ours, is_optional<theirs>>>{};
        } else {
            using wide = std::conditional_t<codec<plain<ours>>::type == kind::natural, std::uint64_t, std::int64_t>;
            return type_tag<nullable<wide, is_optional<ours> || is_optional<theirs>>>{};
        }
    }
}

template <class Right, class... Pairs, class... Fields>
auto full_join_left(type_tag<row<Fields...>>)
    -> row<field<Fields::name, typename decltype(full_join_column<Right, Fields, Pairs...>())::type>...>;

template <label Name, class... Pairs>
inline constexpr bool is_right_key = ((Pairs::right.view() == Name.view()) || ...);

template <class... Pairs, class... Fields>
auto without_keys(type_tag<row<Fields...>>)
    -> joined_row<std::conditional_t<is_right_key<Fields::name, Pairs...>, row<>, row<Fields>>...>;

template <class... Fields>
consteval bool has_run_time_columns(type_tag<row<Fields...>>) {
    return (std::is_same_v<plain<typename Fields::type>, columns> || ...);
}

template <class Left, class Added>
consteval auto check_side_by_side() {
    using both = joined_row<Left, Added>;
    if constexpr (constexpr std::size_t at = find_repeat(both::names); at < both::width)
        return refuse<both_sides_have_column<both::template field_at<at>::name>>;
    else return type_tag<both>{};
}

template <join_kind Kind, class In, class Right, class AsOf, class... Pairs>
consteval auto check_join(type_list<Pairs...>) {
    using problem = unless_fault<void, require<record<In>, elements_have_no_columns<In>>, as_table<In>, as_table<Right>,
                                 typename decltype(check_pair<In, Right, Pairs::left, Pairs::right>())::type...,
                                 typename decltype(check_as_of<In, Right>(type_tag<AsOf>{}))::type>;
    if constexpr (is_fault<problem>) {
        return type_tag<problem>{};
    } else if constexpr (Kind == join_kind::semi || Kind == join_kind::anti) {
        return type_tag<In>{};
    } else {
        using left = fields_of<In>;
        using added = decltype(without_keys<Pairs...>(type_tag<fields_of<Right>>{}));
        if constexpr (has_run_time_columns(type_tag<added>{})) return refuse<join_needs_declared_columns<Right>>;
        else if constexpr (Kind == join_kind::inner) return check_side_by_side<left, added>();
        else if constexpr (Kind == join_kind::left) return check_side_by_side<left, all_nullable<added>>();
        else if constexpr (has_run_time_columns(type_tag<left>{})) return refuse<join_needs_declared_columns<In>>;
        else
            return check_side_by_side<decltype(full_join_left<Right, Pairs...>(type_tag<left>{})),
                                      all_nullable<added>>();
    }
}

} // namespace detail
} // namespace penstock
