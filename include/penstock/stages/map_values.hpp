#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/expr/choice.hpp>
#include <penstock/expr/comparison.hpp>
#include <penstock/schema/reshaping.hpp>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

template <class Node>
struct fallback {
    Node node;
};

template <class T>
inline constexpr bool is_fallback = false;
template <class Node>
inline constexpr bool is_fallback<fallback<Node>> = true;

template <class T>
concept mapping_entry = (record<T> && width_of<T> == 2) || requires(T entry) {
    entry.first;
    entry.second;
};

template <std::size_t I, class Entry>
auto const& entry_part(Entry const& entry) {
    if constexpr (record<Entry>) return member<I>(entry);
    else return std::get<I>(entry);
}

/// Pairs, sorted by their first value.
template <class From, class To>
class value_map {
public:
    template <class Range>
    explicit value_map(Range& entries) {
        for (auto const& entry : entries) {
            auto const& from = entry_part<0>(entry);
            if (!has_value(from) || !std::equal_to<>{}(plain_value(from), plain_value(from)))
                fail(cause::usage, "map_values cannot map null or NaN; for null there is ps::fill_null");
            pairs_.emplace_back(plain_value(from), codec<To>::own(lend<To>(entry_part<1>(entry))));
        }
        std::ranges::sort(pairs_, {}, &pair::first);
        auto const twice = std::ranges::adjacent_find(
            pairs_, [](pair const& a, pair const& b) { return a.first == b.first && a.second != b.second; });
        if (twice != pairs_.end())
            fail(cause::usage, "map_values has two different values for {}", literal_text(twice->first));
    }

    template <class Value>
    To const* find(Value const& value) const {
        auto const found = std::ranges::partition_point(
            pairs_, [&](pair const& each) { return compare<" < ">{}(lend<From>(each.first), value); });
        return found != pairs_.end() && compare<" == ">{}(lend<From>(found->first), value) ? &found->second : nullptr;
    }

private:
    using pair = std::pair<From, To>;
    std::vector<pair> pairs_;
};

/// `Unmapped` is a `fallback`, a policy, or `std::nullopt_t` for the run's policy.
template <label Name, class From, class To, class Unmapped>
struct map_values_stage {
    std::shared_ptr<value_map<From, To> const> pairs;
    Unmapped unmapped;

    template <class In, class Old = column_type<In, Name>>
    static consteval auto check() {
        if constexpr (is_fault<Old>) {
            return type_tag<Old>{};
        } else if constexpr (!comparable<plain<Old>, From>) {
            return refuse<cannot_compare<Old, From>>;
        } else if constexpr (is_fallback<Unmapped>) {
            using other = result_of<decltype(unmapped.node), In>;
            return type_tag<common<To, other, is_optional<Old> || is_optional<To> || may_be_null<other>>>{};
        } else {
            return type_tag<nullable<To, is_optional<Old>>>{};
        }
    }
    template <class In>
    using output = with_replaced<In, Name, Name, typename decltype(check<In>())::type>;
    static constexpr yields gives = policy<Unmapped> ? yields::at_most_one : yields::one;
    static constexpr bool ordered = requires { requires decltype(unmapped.node)::ordered; };

    std::string describe() const { return describe_call("map_values", Name.view()); }
    std::optional<bad_row_policy> bad_rows() const {
        if constexpr (is_fallback<Unmapped>) return std::nullopt;
        else return unmapped;
    }

    template <class Row, class Next>
    flow push(Row const& element, Next& next) const {
        using out = typename Next::output;
        using type = column_type<out, Name>;
        auto const give = [&](borrowed<type> const& value) {
            return next(with_cell<out, position_in<Row, Name>>(element, value));
        };
        auto const& old = element[col<Name>];
        if constexpr (is_optional<column_type<Row, Name>>)
            if (!has_value(old)) return give(std::nullopt);
        if (To const* const found = pairs->find(plain_value(old))) return give(widen<type>(lend<To>(*found)));
        if constexpr (is_fallback<Unmapped>) {
            return give(widen<type>(unmapped.node.evaluate(element, next.memory())));
        } else {
            using old_type = plain<column_type<typename Next::input, Name>>;
            std::string text = "...";
            if constexpr (codec<old_type>::is_cell)
                text = text_of(codec<old_type>::store(plain_value(old), next.memory()));
            return next.reject(
                element, {Name.view(), "mapped", text,
                          fmt::format("{} has no mapping; add one, or give map_values ps::otherwise", excerpt(text))});
        }
    }
};

template <class T>
concept unmapped_handling = is_fallback<T> || policy<T> || std::is_same_v<T, std::nullopt_t>;

} // namespace detail

/// What `map_values` gives for a value without a mapping: a constant, `ps::null` or an expression.
template <class Value>
detail::fallback<detail::node_of<Value>> otherwise(Value const& value) {
    return {detail::to_node(value)};
}

/// Replaces each value of the column `Name` by its partner in a range of pairs or of two-column rows, which is
/// read here, once. Null stays null. A value without a mapping makes a bad row, unless `unmapped` is `otherwise`;
/// it may also be a policy.
template <label Name, std::ranges::input_range Range, detail::unmapped_handling Unmapped = std::nullopt_t>
    requires detail::mapping_entry<std::ranges::range_value_t<Range>>
auto map_values(Range&& pairs, Unmapped const& unmapped = std::nullopt) {
    using from = detail::plain<owned<decltype(detail::entry_part<0>(*std::ranges::begin(pairs)))>>;
    using to = owned<decltype(detail::entry_part<1>(*std::ranges::begin(pairs)))>;
    return chain(detail::map_values_stage<Name, from, to, Unmapped>{
        std::make_shared<detail::value_map<from, to> const>(pairs), unmapped});
}

/// The same from text to text, written in braces.
template <label Name, detail::unmapped_handling Unmapped = std::nullopt_t>
auto map_values(std::initializer_list<std::pair<std::string, std::string>> pairs,
                Unmapped const& unmapped = std::nullopt) {
    return map_values<Name>(std::span(pairs), unmapped);
}

} // namespace penstock
