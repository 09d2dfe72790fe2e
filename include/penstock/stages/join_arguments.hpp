#pragma once

#include <penstock/schema/label.hpp>
#include <penstock/stages/join_terms.hpp>
#include <penstock/value/calendar.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <utility>

// What a join takes besides its right side.
namespace penstock {
namespace detail {

template <label... Names>
struct on_columns {};
template <label... Names>
struct right_on_columns {};

/// What a tolerance measures.
enum class tolerance_in : std::uint8_t { nothing, time, numbers };

template <label Left, label Right, tolerance_in Unit>
struct as_of_columns {
    look direction;
    std::uint64_t tolerance; ///< Of time, in microseconds.
};

template <std::integral Count>
std::uint64_t checked_tolerance(Count count, std::uint64_t unit) {
    if (std::cmp_less(count, 0)) fail(cause::usage, "the tolerance of as_of cannot be negative");
    std::uint64_t product = 0;
    return __builtin_mul_overflow(count, unit, &product) ? UINT64_MAX : product;
}

} // namespace detail

/// The key columns of a join.
template <label... Names>
inline constexpr detail::on_columns<Names...> on{};

/// The right side's names for the columns in `on`, in the same order, if they differ.
template <label... Names>
inline constexpr detail::right_on_columns<Names...> right_on{};

/// Lets a key stand in several right rows. A left row is then given once for each.
inline constexpr auto one_to_many = detail::on_repeat::multiply;

/// Lets a key stand in several right rows. Each left row in turn takes one of them that no earlier row has taken.
inline constexpr auto pair_off = detail::on_repeat::pair_off;

/// Of the right rows with its key, a left row matches the one whose column `Right` is closest to its own `Left`.
template <label Left, label Right = Left>
constexpr detail::as_of_columns<Left, Right, detail::tolerance_in::nothing> as_of(look direction = look::back) {
    return {direction, UINT64_MAX};
}

/// The same for dates, timestamps or instants that are at most `tolerance` apart.
template <label Left, label Right = Left, std::integral Count, detail::fixed_length Period>
    requires std::ratio_greater_equal_v<Period, std::micro>
detail::as_of_columns<Left, Right, detail::tolerance_in::time> as_of(std::chrono::duration<Count, Period> tolerance,
                                                                     look direction = look::back) {
    constexpr auto unit = std::chrono::microseconds(std::chrono::duration<Count, Period>(1)).count();
    return {direction, detail::checked_tolerance(tolerance.count(), unit)};
}

/// The same for integers that are at most `tolerance` apart.
template <label Left, label Right = Left, std::integral Count>
detail::as_of_columns<Left, Right, detail::tolerance_in::numbers> as_of(Count tolerance, look direction = look::back) {
    return {direction, detail::checked_tolerance(tolerance, 1)};
}

} // namespace penstock
