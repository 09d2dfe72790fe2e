#pragma once

#include <penstock/schema/cell_type.hpp>
#include <penstock/schema/row.hpp>
#include <penstock/value/bytes.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/second.hpp>
#include <boost/version.hpp>
#if BOOST_VERSION >= 108400
#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>
#endif

#include <type_traits>
#include <utility>

// One way to see the members of a row, a Hana struct or a plain aggregate.
namespace penstock::detail {

/// Has `fields` (a `row` with the same columns) and `get<I>` if `T` is a record.
template <class T>
struct record_access {};

template <class... Fields>
struct record_access<row<Fields...>> {
    using fields = row<Fields...>;

    template <std::size_t I, class Row>
    static constexpr auto& get(Row& record) {
        return boost::hana::at_c<I>(record.cells);
    }
};

/// The row with the members of a struct that `Access` can name and reach.
template <class Access, class T, std::size_t... Is>
auto row_of_members(std::index_sequence<Is...>) -> row<
    field<Access::template name<Is>(), std::remove_cvref_t<decltype(Access::template get<Is>(std::declval<T&>()))>>...>;

template <class T>
concept hana_struct = std::is_class_v<T> && boost::hana::Struct<T>::value && !stored_type<T>;

template <class T>
struct hana_members {
    static constexpr auto accessors = boost::hana::accessors<T>();

    template <std::size_t I>
    static constexpr auto name() {
        return []<char... Letters>(boost::hana::string<Letters...>) {
            char const text[] = {Letters..., '\0'};
            return label{text};
        }(boost::hana::first(boost::hana::at_c<I>(accessors)));
    }
    template <std::size_t I, class Struct>
    static constexpr auto& get(Struct& record) {
        return boost::hana::second(boost::hana::at_c<I>(accessors))(record);
    }
};

template <hana_struct T>
struct record_access<T> : hana_members<T> {
    using fields = decltype(row_of_members<hana_members<T>, T>(
        std::make_index_sequence<decltype(boost::hana::length(hana_members<T>::accessors))::value>{}));
};

#if BOOST_VERSION >= 108400

/// Converts only to a base class of `T`.
template <class T>
struct base_of {
    template <class Base>
        requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
    operator Base() const;
};

/// An aggregate that Boost.PFR can take apart, and that is not something else to us.
template <class T>
concept plain_aggregate = std::is_class_v<T> && std::is_aggregate_v<T> && !std::is_empty_v<T> && !hana_struct<T> &&
                          !stored_type<T> && !std::is_same_v<T, bytes> && !std::is_same_v<T, bytes_view> &&
                          !requires(T& value) { value.begin(); } && !requires { T{base_of<T>{}}; };

template <class T>
struct aggregate_members {
    template <std::size_t I>
    static constexpr auto name() {
        constexpr std::string_view found = boost::pfr::get_name<I, T>();
        char text[found.size() + 1]{};
        found.copy(text, found.size());
        return label{text};
    }
    template <std::size_t I, class Struct>
    static constexpr auto& get(Struct& record) {
        return boost::pfr::get<I>(record);
    }
};

template <plain_aggregate T>
struct record_access<T> : aggregate_members<T> {
    using fields =
        decltype(row_of_members<aggregate_members<T>, T>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>{}));
};

#endif

/// A type with named columns.
template <class T>
concept record = requires { typename record_access<T>::fields; };

template <record T>
using fields_of = typename record_access<T>::fields;

template <std::size_t I, class Record>
constexpr auto& member(Record& record) {
    return record_access<std::remove_const_t<Record>>::template get<I>(record);
}

template <class T, label Name>
consteval auto find_column() {
    if constexpr (!record<T>) return refuse<elements_have_no_columns<T>>;
    else if constexpr (row_has<fields_of<T>, Name>) return type_tag<typename nearest_field<fields_of<T>, Name>::type>{};
    else return refuse<no_such_column<Name, did_you_mean<nearest_field<fields_of<T>, Name>::name>>>;
}

/// The type of column `Name` in `T`, or a fault.
template <class T, label Name>
using column_type = typename decltype(find_column<T, Name>())::type;

/// The position of the first name that stands twice, or `Size`.
template <std::size_t Size>
constexpr std::size_t find_repeat(std::array<std::string_view, Size> const& names) {
    std::size_t at = 0;
    while (at < Size && find_name(names, names[at]) == at) ++at;
    return at;
}

template <class Row>
consteval auto check_distinct() {
    if constexpr (is_fault<Row>) return type_tag<Row>{};
    else if constexpr (constexpr std::size_t at = find_repeat(Row::names); at < Row::width)
        return refuse<duplicate_column<Row::template field_at<at>::name>>;
    else return type_tag<Row>{};
}

/// `Row`, or a fault if it is one or two of its columns share a name.
template <class Row>
using distinct_row = typename decltype(check_distinct<Row>())::type;

template <class... As, class... Bs>
type_tag<row<As..., Bs...>> operator+(type_tag<row<As...>>, type_tag<row<Bs...>>);

template <class... Rows>
struct joined_rows : decltype((type_tag<row<>>{} + ... + type_tag<Rows>{})) {};

/// The columns of all `Rows`, side by side.
template <class... Rows>
using joined_row = typename joined_rows<Rows...>::type;

/// The columns `Names` of `T`, or a fault.
template <class T, label... Names>
using columns_named = unless_fault<row<field<Names, column_type<T, Names>>...>, column_type<T, Names>...>;

} // namespace penstock::detail
