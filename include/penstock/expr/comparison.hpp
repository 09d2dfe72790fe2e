#pragma once

#include <penstock/expr/expression.hpp>

#include <compare>
#include <concepts>
#include <string_view>

namespace penstock {

template <class Left, class Right>
struct cannot_compare {
    static_assert(
        never<Left>,
        "these two types cannot be compared: text goes with text, a number with a number, a date with a ps::date");
};

namespace detail {

template <class A, class B>
concept comparable = (number<A> && number<B>) || (std::is_same_v<A, B> && std::equality_comparable<A>) ||
                     (std::is_same_v<A, date> && std::is_same_v<B, timestamp>) ||
                     (std::is_same_v<A, timestamp> && std::is_same_v<B, date>);

/// `value` in a type that compares with `Other` by value, whatever their widths and signs.
template <class Other, class T>
[[gnu::always_inline]] inline decltype(auto) for_comparing(T const& value) {
    if constexpr (whole_number<T> && whole_number<Other>)
        return std::conditional_t<std::is_signed_v<T> == std::is_signed_v<Other>, T, int128>{value};
    else if constexpr (std::floating_point<Other> && whole_number<T> && sizeof(T) == 8)
        return static_cast<long double>(value);
    else if constexpr (std::floating_point<Other>) return static_cast<double>(value);
    else if constexpr (std::is_same_v<T, date>) return timestamp(value);
    else return (value);
}

template <label Symbol>
struct compare {
    static constexpr std::string_view name = Symbol.view();
    template <class A, class B>
    using mistake = cannot_compare<A, B>;

    template <class A, class B>
        requires comparable<A, B> && (name == " == " || name == " != " || std::totally_ordered<A>)
    [[gnu::always_inline]] bool operator()(A const& left, B const& right) const {
        auto const& a = for_comparing<B>(left);
        auto const& b = for_comparing<A>(right);
        if constexpr (name == " == ") return a == b;
        else if constexpr (name == " != ") return a != b;
        else if constexpr (name == " < ") return a < b;
        else if constexpr (name == " <= ") return a <= b;
        else if constexpr (name == " > ") return a > b;
        else return a >= b;
    }
};

struct within {
    static constexpr std::string_view name = "between";
    template <class A, class Low, class High>
    using mistake = cannot_compare<A, std::conditional_t<comparable<plain<A>, plain<Low>>, High, Low>>;

    template <class A, class Low, class High>
        requires comparable<A, Low> && comparable<A, High>
    bool operator()(A const& value, Low const& low, High const& high) const {
        return compare<" >= ">{}(value, low) && compare<" <= ">{}(value, high);
    }
};

struct among {
    static constexpr std::string_view name = "one_of";

    template <class A, class... Choices>
        requires(comparable<A, Choices> && ...)
    bool operator()(A const& value, Choices const&... choices) const {
        return (compare<" == ">{}(value, choices) || ...);
    }
};

} // namespace detail

template <class A, class B>
    requires detail::operands<A, B>
auto operator==(A const& a, B const& b) {
    return detail::call(detail::compare<" == ">{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator!=(A const& a, B const& b) {
    return detail::call(detail::compare<" != ">{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator<(A const& a, B const& b) {
    return detail::call(detail::compare<" < ">{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator<=(A const& a, B const& b) {
    return detail::call(detail::compare<" <= ">{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator>(A const& a, B const& b) {
    return detail::call(detail::compare<" > ">{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator>=(A const& a, B const& b) {
    return detail::call(detail::compare<" >= ">{}, a, b);
}

/// Whether `value` lies from `low` to `high`, both included.
template <expression A, class Low, class High>
auto between(A const& value, Low const& low, High const& high) {
    return detail::call(detail::within{}, value, low, high);
}

/// Whether `value` equals any of `choices`.
template <expression A, class... Choices>
auto one_of(A const& value, Choices const&... choices) {
    return detail::call(detail::among{}, value, choices...);
}

} // namespace penstock
