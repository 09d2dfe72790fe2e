#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/schema/columns.hpp>
#include <penstock/value/order.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace penstock {

template <class... Arguments>
struct not_a_sort_key {
    static_assert(never<not_a_sort_key>, "sort and top take one or more keys: write each as ps::asc<\"column\"> or "
                                         "ps::desc<\"column\">");
};

template <label Name>
struct run_time_columns_have_no_order {
    static_assert(never<run_time_columns_have_no_order>,
                  "a group of run-time columns cannot be a sort key: declare the column to sort by");
};

namespace detail {

template <class = void>
plan sort_plan(std::string const& name, schema const& input, std::vector<sort_column> keys, std::uint64_t most);

template <label Name, bool Descends, bool NullsFirst = false>
struct sort_key {
    static std::string describe() {
        return fmt::format("{}{}{}", Name.view(), Descends ? " desc" : "", NullsFirst ? " nulls first" : "");
    }

    template <class In>
    static sort_column in() {
        return {position_in<fields_of<In>, Name>, Descends, NullsFirst};
    }
};

template <class In, class Key>
struct sort_key_check {
    using type = fault<not_a_sort_key<Key>>;
};
template <class In, label Name, bool Descends, bool NullsFirst>
struct sort_key_check<In, sort_key<Name, Descends, NullsFirst>> {
    using type = unless_fault<void, column_type<In, Name>,
                              require<!std::is_same_v<column_type<In, Name>, columns> &&
                                          !std::is_same_v<column_type<In, Name>, std::optional<columns>>,
                                      run_time_columns_have_no_order<Name>>>;
};

template <class... Keys>
struct sort_stage : planned_stage {
    std::optional<std::uint64_t> most;

    template <class In>
    using output = unless_fault<In, require<sizeof...(Keys) != 0, not_a_sort_key<>>,
                                typename sort_key_check<In, Keys>::type..., as_table<In>>;

    template <class In>
    plan attach() const {
        return sort_plan(most ? describe_call("top", fmt::to_string(*most), Keys::describe()...)
                              : describe_call("sort", Keys::describe()...),
                         schema_of<In>(), {Keys::template in<In>()...}, most.value_or(UINT64_MAX));
    }
};

} // namespace detail

/// A sort key: the smallest value first, and nulls last.
template <label Name>
inline constexpr detail::sort_key<Name, false> asc{};

/// A sort key: the largest value first, and nulls last.
template <label Name>
inline constexpr detail::sort_key<Name, true> desc{};

/// The same key with its nulls before all values.
template <label Name, bool Descends>
constexpr detail::sort_key<Name, Descends, true> nulls_first(detail::sort_key<Name, Descends> /*key*/) {
    return {};
}

/// All rows in the order of the keys. Rows that tie keep the order of the input.
template <class... Keys>
auto sort(Keys const&... /*keys*/) {
    return chain(detail::sort_stage<Keys...>{{}, std::nullopt});
}

/// The first `count` rows that `sort` would give, without holding the others.
template <class... Keys>
auto top(std::uint64_t count, Keys const&... /*keys*/) {
    return chain(detail::sort_stage<Keys...>{{}, count});
}

} // namespace penstock
