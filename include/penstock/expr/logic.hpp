#pragma once

#include <penstock/expr/expression.hpp>

#include <optional>
#include <string_view>

// Logic has SQL's three values, and evaluates its right side only if the left leaves the answer open.
namespace penstock {
namespace detail {

/// `&&` if `Decisive` is false, `||` if it is true.
template <bool Decisive, class Left, class Right>
struct junction_node : operand_list<Left, Right> {
    template <class In>
    using result = unless_fault<nullable<bool, is_optional<result_of<Left, In>> || is_optional<result_of<Right, In>>>,
                                as_condition<result_of<Left, In>>, as_condition<result_of<Right, In>>>;

    template <class Row>
    [[gnu::always_inline]] result<owned<Row>> evaluate(Row const& element, arena& memory) const {
        auto const left = boost::hana::at_c<0>(this->operands).evaluate(element, memory);
        if (has_value(left) && plain_value(left) == Decisive) return Decisive;
        auto const right = boost::hana::at_c<1>(this->operands).evaluate(element, memory);
        if (has_value(right) && plain_value(right) == Decisive) return Decisive;
        if constexpr (is_optional<result<owned<Row>>>)
            if (!has_value(left) || !has_value(right)) return std::nullopt;
        return !Decisive;
    }
    void describe(wording& into) const { this->describe_as(Decisive ? " || " : " && ", into); }
};

template <bool Decisive, class Left, class Right>
auto junction(Left left, Right right) {
    return junction_node<Decisive, Left, Right>{operand_list<Left, Right>(std::move(left), std::move(right))};
}

struct negation {
    static constexpr std::string_view name = "!";
    template <class A>
    using mistake = condition_is_not_bool<A>;

    bool operator()(std::same_as<bool> auto value) const { return !value; }
};

template <bool Null, class Operand>
struct null_test_node : operand_list<Operand> {
    template <class In>
    using result = unless_fault<bool, result_of<Operand, In>>;

    template <class Row>
    bool evaluate(Row const& element, arena& memory) const {
        return has_value(boost::hana::at_c<0>(this->operands).evaluate(element, memory)) != Null;
    }
    void describe(wording& into) const { this->describe_as(Null ? "is_null" : "is_not_null", into); }
};

} // namespace detail

template <class A, class B>
    requires detail::operands<A, B>
auto operator&&(A const& a, B const& b) {
    return detail::junction<false>(detail::to_node(a), detail::to_node(b));
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator||(A const& a, B const& b) {
    return detail::junction<true>(detail::to_node(a), detail::to_node(b));
}

template <expression A>
auto operator!(A const& a) {
    return detail::call(detail::negation{}, a);
}

template <expression A>
auto is_null(A const& a) {
    return detail::null_test_node<true, detail::node_of<A>>{detail::operand_list(detail::to_node(a))};
}

template <expression A>
auto is_not_null(A const& a) {
    return detail::null_test_node<false, detail::node_of<A>>{detail::operand_list(detail::to_node(a))};
}

} // namespace penstock
