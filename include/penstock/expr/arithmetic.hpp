#pragma once

#include <penstock/expr/expression.hpp>

#include <chrono>
#include <cmath>
#include <cstdint>

// Integers compute as `std::int64_t`, decimals exactly, and anything with a float as `double`. Overflow and
// division by zero throw.
namespace penstock {
namespace detail {

template <class A, class B>
concept real_operands = number<A> && number<B> && (std::floating_point<A> || std::floating_point<B>);
template <class T>
concept calendar_value = std::is_same_v<T, date> || std::is_same_v<T, timestamp> || std::is_same_v<T, instant>;

/// `value`, unless finite operands made it infinite.
inline double no_overflow(double value, double a, double b) {
    if (std::isinf(value) && std::isfinite(a) && std::isfinite(b)) [[unlikely]]
        fail(cause::data, "a result overflows a double");
    return value;
}

/// Addition, subtraction and multiplication, which differ only in `Sign`.
template <char Sign>
struct arithmetic {
    static constexpr char symbol[] = {' ', Sign, ' ', '\0'};
    static constexpr std::string_view name = symbol;

    template <class A, class B>
    static auto compute(A a, B b) {
        if constexpr (Sign == '+') return a + b;
        else if constexpr (Sign == '-') return a - b;
        else return a * b;
    }

    template <whole_number A, whole_number B>
    std::int64_t operator()(A a, B b) const {
        std::int64_t value = 0;
        bool const overflow = Sign == '+'   ? __builtin_add_overflow(a, b, &value)
                              : Sign == '-' ? __builtin_sub_overflow(a, b, &value)
                                            : __builtin_mul_overflow(a, b, &value);
        if (overflow) [[unlikely]]
            fail(cause::data, "{}{}{} overflows 64 bits", a, name, b);
        return value;
    }
    template <class A, class B>
        requires decimal_operands<A, B> && (Sign != '*' || scale_of<A> + scale_of<B> <= 18)
    auto operator()(A a, B b) const {
        return compute(a, b);
    }
    template <class A, class B>
        requires real_operands<A, B>
    double operator()(A a, B b) const {
        auto const x = static_cast<double>(a);
        auto const y = static_cast<double>(b);
        return no_overflow(compute(x, y), x, y);
    }
    template <calendar_value Time, class Rep, class Period>
        requires(Sign != '*') && requires(Time time, std::chrono::duration<Rep, Period> by) { time + by; }
    Time operator()(Time time, std::chrono::duration<Rep, Period> by) const {
        return compute(time, by);
    }
    std::string_view operator()(arena& memory, std::string_view a, std::string_view b) const
        requires(Sign == '+')
    {
        char* const joined = memory.allocate(a.size() + b.size());
        return {joined, std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), joined))};
    }
};

struct divide {
    static constexpr std::string_view name = " / ";

    template <number A, number B>
    double operator()(A a, B b) const {
        if constexpr (decimal_operands<A, B>) return a / b;
        auto const x = static_cast<double>(a);
        auto const y = static_cast<double>(b);
        if (y == 0) [[unlikely]]
            fail(cause::data, "division by zero");
        return no_overflow(x / y, x, y);
    }
};

struct remainder {
    static constexpr std::string_view name = " % ";

    template <whole_number A, whole_number B>
    std::int64_t operator()(A a, B b) const {
        if (b == 0) [[unlikely]]
            fail(cause::data, "division by zero");
        return narrow(int128{a} % int128{b}, "a remainder");
    }
};

struct magnitude {
    static constexpr std::string_view name = "abs";

    template <number T>
    auto operator()(T value) const {
        return arithmetic<'*'>{}(value, value < 0 ? -1 : 1);
    }
};

template <int Scale>
struct rounding {
    static constexpr std::string_view name = "round";

    template <number T>
    decimal<Scale> operator()(T value) const {
        return penstock::round<Scale>(value);
    }
};

} // namespace detail

/// Adds numbers, joins text, or moves a date or time by a `std::chrono` duration.
template <class A, class B>
    requires detail::operands<A, B>
auto operator+(A const& a, B const& b) {
    return detail::call(detail::arithmetic<'+'>{}, a, b);
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator-(A const& a, B const& b) {
    return detail::call(detail::arithmetic<'-'>{}, a, b);
}

template <expression A>
auto operator-(A const& a) {
    return 0 - a;
}

template <class A, class B>
    requires detail::operands<A, B>
auto operator*(A const& a, B const& b) {
    return detail::call(detail::arithmetic<'*'>{}, a, b);
}

/// Always gives a `double`, also for integers.
template <class A, class B>
    requires detail::operands<A, B>
auto operator/(A const& a, B const& b) {
    return detail::call(detail::divide{}, a, b);
}

/// Has the sign of `a`, as in C++ and SQL.
template <class A, class B>
    requires detail::operands<A, B>
auto operator%(A const& a, B const& b) {
    return detail::call(detail::remainder{}, a, b);
}

template <expression A>
auto abs(A const& a) {
    return detail::call(detail::magnitude{}, a);
}

/// A `decimal<Scale>`; halves go away from zero.
template <int Scale, expression A>
auto round(A const& a) {
    return detail::call(detail::rounding<Scale>{}, a);
}

} // namespace penstock
