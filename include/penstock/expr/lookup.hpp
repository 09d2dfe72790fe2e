#pragma once

#include <penstock/expr/comparison.hpp>
#include <penstock/expr/expression.hpp>

#include <algorithm>
#include <memory>
#include <ranges>
#include <vector>

namespace penstock {
namespace detail {

template <class T>
struct listed {
    static constexpr std::string_view name = "lookup";
    template <class A>
    using mistake = cannot_compare<A, T>;
    std::shared_ptr<std::vector<T> const> sorted;

    template <comparable<borrowed<T>> A>
    bool operator()(A const& value) const {
        auto const found = std::ranges::partition_point(
            *sorted, [&](T const& each) { return compare<" < ">{}(lend<T>(each), value); });
        return found != sorted->end() && compare<" == ">{}(lend<T>(*found), value);
    }
};

template <class Element>
auto const& sole_value(Element const& element) {
    if constexpr (record<Element>) return member<0>(element);
    else return element;
}

} // namespace detail

/// Whether `value` is among `known`: any range of values or of one-column rows, a pipeline included. The range
/// is read here, once.
template <expression A, std::ranges::input_range Range>
    requires(detail::width_of<std::ranges::range_value_t<Range>> == 1)
auto lookup(A const& value, Range&& known) {
    using type = detail::plain<owned<decltype(detail::sole_value(*std::ranges::begin(known)))>>;
    auto sorted = std::make_shared<std::vector<type>>();
    for (auto const& element : known)
        if (auto const& each = detail::sole_value(element); detail::has_value(each))
            sorted->emplace_back(detail::plain_value(each));
    std::ranges::sort(*sorted);
    return detail::call(detail::listed<type>{std::move(sorted)}, value);
}

} // namespace penstock
