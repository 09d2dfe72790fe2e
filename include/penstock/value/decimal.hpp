#pragma once

#include <penstock/value/error.hpp>
#include <penstock/value/read_number.hpp>

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {
namespace detail {

template <class T>
concept whole_number = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char> && sizeof(T) <= 8;

inline std::int64_t narrow(int128 value, std::string_view what) {
    if (value != static_cast<std::int64_t>(value)) [[unlikely]]
        fail(cause::data, "{} overflows 64 bits", what);
    return static_cast<std::int64_t>(value);
}

/// The double nearest to `units` / 10^`scale`.
inline double scaled_to_double(int128 units, int scale) {
    constexpr int128 exact = int128{1} << 53;
    auto const divisor = powers_of_ten[static_cast<std::size_t>(scale)];
    if (units > -exact && units < exact)
        return static_cast<double>(static_cast<std::int64_t>(units)) / static_cast<double>(divisor);
    double value = 0;
    std::string why;
    read_real(fmt::format("{}e-{}", units, scale), value, why);
    return value;
}

} // namespace detail

/// An exact number with `Scale` digits after the point and 18 in all. Overflow throws.
template <int Scale>
    requires(Scale >= 0 && Scale <= 18)
class decimal {
public:
    static constexpr int scale = Scale;

    constexpr decimal() = default;

    template <detail::whole_number Integer>
    decimal(Integer whole) : units_(detail::narrow(detail::int128{whole} * one, "a decimal")) {}

    template <int Fewer>
        requires(Fewer < Scale)
    decimal(decimal<Fewer> other)
        : units_(detail::narrow(detail::int128{other.units()} * detail::powers_of_ten[Scale - Fewer], "a decimal")) {}

    /// From text such as "12.30". Digits that do not fit the scale throw.
    explicit decimal(std::string_view text) {
        std::string plain;
        std::string why = "it is not a number";
        detail::int128 units = 0;
        if (!detail::to_plain_number(text, '.', plain) || !detail::read_scaled(plain, Scale, false, units, why))
            detail::fail(cause::data, "{} is not a decimal<{}> ({})", detail::excerpt(text), Scale, why);
        units_ = detail::narrow(units, "a decimal");
    }

    /// From the shortest text of `value`, so 4.35 is 4.35.
    template <std::floating_point Real>
    explicit decimal(Real value) : decimal(fmt::to_string(value)) {}

    /// The decimal that is `units` times ten to the `-Scale`.
    static constexpr decimal from_units(std::int64_t units) {
        decimal made;
        made.units_ = units;
        return made;
    }

    constexpr std::int64_t units() const { return units_; }
    explicit operator double() const { return detail::scaled_to_double(units_, Scale); }

    decimal operator-() const { return from_units(detail::narrow(-detail::int128{units_}, "a decimal")); }
    decimal& operator+=(decimal other) { return *this = *this + other; }
    decimal& operator-=(decimal other) { return *this = *this - other; }

private:
    static constexpr std::int64_t one = detail::powers_of_ten[Scale];
    std::int64_t units_ = 0;
};

namespace detail {

template <class T>
inline constexpr bool is_decimal = false;
template <int Scale>
inline constexpr bool is_decimal<decimal<Scale>> = true;

template <class T>
concept exact_number = whole_number<T> || is_decimal<T>;
template <class T>
concept number = exact_number<T> || std::floating_point<T>;
template <class A, class B>
concept decimal_operands = exact_number<A> && exact_number<B> && (is_decimal<A> || is_decimal<B>);

template <class T>
inline constexpr int scale_of = 0;
template <int Scale>
inline constexpr int scale_of<decimal<Scale>> = Scale;
template <class A, class B>
inline constexpr int wider_scale = std::max(scale_of<A>, scale_of<B>);

/// An exact number whose scale is a value, so that one piece of arithmetic serves compiled and text rules.
struct scaled {
    int128 units;
    int scale;

    /// In units of ten to the `-wider`.
    [[gnu::always_inline]] constexpr int128 at(int wider) const {
        return units * powers_of_ten[static_cast<std::size_t>(wider - scale)];
    }
    /// Both in units of the wider scale.
    [[gnu::always_inline]] constexpr std::pair<int128, int128> beside(scaled other) const {
        int const wider = scale > other.scale ? scale : other.scale;
        return {at(wider), other.at(wider)};
    }
};

template <exact_number T>
[[gnu::always_inline]] constexpr scaled to_scaled(T value) {
    if constexpr (is_decimal<T>) return {value.units(), scale_of<T>};
    else return {value, 0};
}

/// `value` in units of ten to the `-Scale`.
template <int Scale, exact_number T>
constexpr int128 units_at(T value) {
    return to_scaled(value).at(Scale);
}

/// The units of a sum or difference at the wider scale, or of a product at both scales added up.
template <char Sign>
[[gnu::always_inline]] inline std::int64_t exact_units(scaled a, scaled b) {
    if constexpr (Sign == '*') return narrow(a.units * b.units, "a product");
    auto const [x, y] = a.beside(b);
    return Sign == '+' ? narrow(x + y, "a sum") : narrow(x - y, "a difference");
}

[[gnu::always_inline]] inline double exact_quotient(scaled a, scaled b) {
    if (b.units == 0) fail(cause::data, "division by zero");
    auto const [x, y] = a.beside(b);
    return static_cast<double>(x) / static_cast<double>(y);
}

[[gnu::always_inline]] constexpr std::strong_ordering exact_order(scaled a, scaled b) {
    auto const [x, y] = a.beside(b);
    return x <=> y;
}

[[gnu::always_inline]] inline std::int64_t rounded_units(scaled value, int scale) {
    if (value.scale <= scale) return narrow(value.at(scale), "a decimal");
    return narrow(divide_rounding(value.units, powers_of_ten[static_cast<std::size_t>(value.scale - scale)]),
                  "a decimal");
}

template <std::floating_point Real>
std::int64_t rounded_units(Real value, int scale) {
    int128 units = 0;
    std::string why = "it is not finite";
    if (!std::isfinite(value) || !read_scaled(fmt::to_string(value), scale, true, units, why))
        fail(cause::data, "{} is not a decimal<{}> ({})", value, scale, why);
    return narrow(units, "a decimal");
}

} // namespace detail

template <class A, class B>
    requires detail::decimal_operands<A, B>
auto operator+(A a, B b) {
    return decimal<detail::wider_scale<A, B>>::from_units(
        detail::exact_units<'+'>(detail::to_scaled(a), detail::to_scaled(b)));
}

template <class A, class B>
    requires detail::decimal_operands<A, B>
auto operator-(A a, B b) {
    return decimal<detail::wider_scale<A, B>>::from_units(
        detail::exact_units<'-'>(detail::to_scaled(a), detail::to_scaled(b)));
}

/// The scales add up, so no digit is lost.
template <class A, class B>
    requires detail::decimal_operands<A, B> && (detail::scale_of<A> + detail::scale_of<B> <= 18)
auto operator*(A a, B b) {
    return decimal<detail::scale_of<A> + detail::scale_of<B>>::from_units(
        detail::exact_units<'*'>(detail::to_scaled(a), detail::to_scaled(b)));
}

template <class A, class B>
    requires detail::decimal_operands<A, B>
double operator/(A a, B b) {
    return detail::exact_quotient(detail::to_scaled(a), detail::to_scaled(b));
}

// Not a requires clause: the standard library calls this by name for pointers, and clang 19 would fail before it.
template <class A, class B>
constexpr std::enable_if_t<detail::decimal_operands<A, B>, std::strong_ordering> operator<=>(A a, B b) {
    return detail::exact_order(detail::to_scaled(a), detail::to_scaled(b));
}

template <class A, class B>
    requires detail::decimal_operands<A, B>
constexpr bool operator==(A a, B b) {
    return std::is_eq(detail::exact_order(detail::to_scaled(a), detail::to_scaled(b)));
}

/// Against a float, a decimal counts as the nearest `double`, so 10.10 equals 10.1.
template <int Scale, std::floating_point Real>
std::partial_ordering operator<=>(decimal<Scale> a, Real b) {
    return static_cast<double>(a) <=> b;
}

template <int Scale, std::floating_point Real>
bool operator==(decimal<Scale> a, Real b) {
    return static_cast<double>(a) == b;
}

/// `value` with `Scale` decimals; halves go away from zero. A float is rounded as it prints, so 2.675 gives 2.68.
template <int Scale, detail::number T>
decimal<Scale> round(T value) {
    if constexpr (std::floating_point<T>) return decimal<Scale>::from_units(detail::rounded_units(value, Scale));
    else return decimal<Scale>::from_units(detail::rounded_units(detail::to_scaled(value), Scale));
}

} // namespace penstock
