#pragma once

#include <penstock/expr/comparison.hpp>
#include <penstock/expr/expression.hpp>

#include <cstdint>
#include <optional>

// Expressions that give one of several values.
namespace penstock {

template <class First, class Second>
struct no_common_type {
    static_assert(never<First>, "the alternatives have these two types, and no column can hold both: make them alike");
};

/// Null, as an alternative in `if_else`.
inline constexpr std::nullopt_t null = std::nullopt;

namespace detail {

template <class A, class B>
consteval auto find_common() {
    if constexpr (any_fault<A, B>) return type_tag<unless_fault<void, A, B>>{};
    else if constexpr (std::is_same_v<A, B> || std::is_same_v<B, std::nullopt_t>) return type_tag<A>{};
    else if constexpr (std::is_same_v<A, std::nullopt_t>) return type_tag<B>{};
    else if constexpr (whole_number<A> && whole_number<B>) return type_tag<std::int64_t>{};
    else if constexpr (decimal_operands<A, B>) return type_tag<decimal<wider_scale<A, B>>>{};
    else if constexpr (number<A> && number<B>) return type_tag<double>{};
    else if constexpr (comparable<A, B>) return type_tag<timestamp>{};
    else return refuse<no_common_type<A, B>>;
}

template <class T>
inline constexpr bool may_be_null = is_optional<T> || std::is_same_v<T, std::nullopt_t>;

/// The type that holds both an `A` and a `B`, or a fault.
template <class A, class B, bool Nullable>
using common = unless_fault<nullable<typename decltype(find_common<plain<A>, plain<B>>())::type, Nullable>,
                            typename decltype(find_common<plain<A>, plain<B>>())::type>;

/// A borrowed value as the borrowed form of the common type `To`.
template <class To, class Value>
borrowed<To> widen(Value const& value) {
    if constexpr (std::is_same_v<Value, std::nullopt_t>) return {};
    else if constexpr (is_optional<To>)
        return has_value(value) ? borrowed<To>(widen<plain<To>>(plain_value(value))) : std::nullopt;
    else if constexpr (std::is_same_v<To, std::int64_t>) return narrow(plain_value(value), "an integer");
    else return static_cast<borrowed<To>>(plain_value(value));
}

template <class Condition, class Then, class Else>
struct if_else_node : operand_list<Condition, Then, Else> {
    template <class In, class A = result_of<Then, In>, class B = result_of<Else, In>>
    using result = unless_fault<common<A, B, may_be_null<A> || may_be_null<B>>, as_condition<result_of<Condition, In>>>;

    template <class Row>
    auto evaluate(Row const& element, arena& memory) const {
        using type = result<owned<Row>>;
        if (is_true(boost::hana::at_c<0>(this->operands).evaluate(element, memory)))
            return widen<type>(boost::hana::at_c<1>(this->operands).evaluate(element, memory));
        return widen<type>(boost::hana::at_c<2>(this->operands).evaluate(element, memory));
    }
    void describe(wording& into) const { this->describe_as("if_else", into); }
};

template <class First, class Second>
struct coalesce_node : operand_list<First, Second> {
    template <class In, class A = result_of<First, In>, class B = result_of<Second, In>>
    using result = common<A, B, may_be_null<A> && may_be_null<B>>;

    template <class Row>
    auto evaluate(Row const& element, arena& memory) const {
        using type = result<owned<Row>>;
        auto const& first = boost::hana::at_c<0>(this->operands).evaluate(element, memory);
        if (has_value(first)) return widen<type>(plain_value(first));
        return widen<type>(boost::hana::at_c<1>(this->operands).evaluate(element, memory));
    }
    void describe(wording& into) const { this->describe_as("coalesce", into); }
};

template <bool Greatest>
struct extreme {
    static constexpr std::string_view name = Greatest ? "greatest" : "least";
    template <class A, class B>
    using mistake = cannot_compare<A, B>;

    template <class A, class B>
        requires comparable<A, B>
    auto operator()(A const& a, B const& b) const {
        using type = common<owned<A>, owned<B>, false>;
        return compare<" < ">{}(a, b) == Greatest ? widen<type>(b) : widen<type>(a);
    }
};

} // namespace detail

/// `then` where `condition` is true, and `otherwise` where it is false or null. Only that one is evaluated.
template <expression Condition, class Then, class Else>
auto if_else(Condition const& condition, Then const& then, Else const& otherwise) {
    using namespace detail;
    return if_else_node<node_of<Condition>, node_of<Then>, node_of<Else>>{
        operand_list(to_node(condition), to_node(then), to_node(otherwise))};
}

/// The first of its operands that is not null.
template <expression First, class Second, class... More>
auto coalesce(First const& first, Second const& second, More const&... more) {
    using namespace detail;
    coalesce_node<node_of<First>, node_of<Second>> both{operand_list(to_node(first), to_node(second))};
    if constexpr (sizeof...(More) == 0) return both;
    else return coalesce(both, more...);
}

template <class A, class B>
    requires detail::operands<A, B>
auto least(A const& a, B const& b) {
    return detail::call(detail::extreme<false>{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto greatest(A const& a, B const& b) {
    return detail::call(detail::extreme<true>{}, a, b);
}

} // namespace penstock
