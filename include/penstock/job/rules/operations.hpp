#pragma once

#include <penstock/expr/arithmetic.hpp>
#include <penstock/expr/logic.hpp>
#include <penstock/expr/text.hpp>
#include <penstock/job/rules/overload.hpp>

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

// The operators and functions of text rules. Where the compiled operation has a scale, a period or a pattern in
// its type or state, a small struct here hands that over as a value.
namespace penstock::detail {

template <label Symbol>
struct exact_compare {
    static constexpr std::string_view name = Symbol.view();

    bool operator()(scaled a, scaled b) const {
        auto const order = exact_order(a, b);
        return compare<Symbol>{}(int{std::is_gt(order)}, int{std::is_lt(order)});
    }
};

template <char Sign>
struct exact_arithmetic {
    static constexpr std::string_view name = arithmetic<Sign>::name;

    decimal_units operator()(scaled a, scaled b) const { return {exact_units<Sign>(a, b)}; }
};

struct exact_divide {
    static constexpr std::string_view name = divide::name;

    double operator()(scaled a, scaled b) const { return exact_quotient(a, b); }
};

struct exact_magnitude {
    static constexpr std::string_view name = magnitude::name;

    decimal_units operator()(scaled value) const { return {exact_units<'*'>(value, {value.units < 0 ? -1 : 1, 0})}; }
};

struct rounding_to {
    static constexpr std::string_view name = rounding<0>::name;

    decimal_units operator()(scaled value, std::int64_t scale) const {
        return {rounded_units(value, static_cast<int>(scale))};
    }
    decimal_units operator()(real_cell const& value, std::int64_t scale) const {
        return {value.size == 32 ? rounded_units(static_cast<float>(value.real), static_cast<int>(scale))
                                 : rounded_units(value.real, static_cast<int>(scale))};
    }
};

struct list_length {
    static constexpr std::string_view name = length_of::name;

    std::int64_t operator()(list_cell const& items) const { return items.size; }
};

struct slicing_to_the_end {
    static constexpr std::string_view name = slicing::name;

    std::string_view operator()(std::string_view text, std::int64_t start) const {
        return slicing{}(text, start, INT32_MAX);
    }
};

struct pattern_test {
    static constexpr std::string_view name = "matches";

    bool operator()(std::string_view text, text_pattern<> const& pattern) const { return pattern.matches(text); }
};

struct truncation_to {
    static constexpr std::string_view name = truncation::name;

    template <class Time, class... Zone>
    Time operator()(Time time, period to, Zone const&... where) const
        requires calendar_value<Time>
    {
        return truncation{to}(time, where...);
    }
};

struct placing_by {
    static constexpr std::string_view name = placing::name;

    instant operator()(timestamp reading, zone const& where, clock_change policy = clock_change::refuse) const {
        return placing{policy}(reading, where);
    }
};

/// `time + days(count)` and the like.
template <label Name, class Duration>
struct moving_by {
    static constexpr std::string_view name = Name.view();

    template <calendar_value Time>
    Time operator()(Time time, std::int64_t count) const {
        return arithmetic<'+'>{}(time, Duration(count));
    }
};

/// Every overload. A call takes the first of its name that fits, so narrower operands come first.
class operation_table {
    using whole = std::int64_t;
    using natural = std::uint64_t;
    using text = std::string_view;

public:
    static std::vector<overload> const& all() {
        static operation_table const table;
        return table.overloads_;
    }

private:
    operation_table() {
        add_comparisons<" == ", " != ", " < ", " <= ", " > ", " >= ">();
        add<negation, bool>();
        add_arithmetic();
        add_text();
        add_calendar();
    }

    template <class Operation, class... Types>
    void add() {
        overloads_.push_back(overload_of<Operation, Types...>());
    }

    template <label... Symbols>
    void add_comparisons() {
        (add<compare<Symbols>, whole, whole>(), ...);
        (add<exact_compare<Symbols>, scaled, scaled>(), ...);
        add_pairs<whole, double, Symbols...>();
        add_pairs<natural, double, Symbols...>();
        add_pairs<double, whole, Symbols...>();
        add_pairs<double, natural, Symbols...>();
        add_pairs<double, double, Symbols...>();
        add_pairs<text, text, Symbols...>();
        add_pairs<bytes_view, bytes_view, Symbols...>();
        add_pairs<bool, bool, Symbols...>();
        add_pairs<timestamp, timestamp, Symbols...>();
        add_pairs<instant, instant, Symbols...>();
    }
    template <class A, class B, label... Symbols>
    void add_pairs() {
        (add<compare<Symbols>, A, B>(), ...);
    }

    template <class Operation>
    void add_whole_pairs() {
        add<Operation, whole, whole>();
        add<Operation, whole, natural>();
        add<Operation, natural, whole>();
        add<Operation, natural, natural>();
    }
    template <class Operation, class Exact>
    void add_number_pairs() {
        add_whole_pairs<Operation>();
        add<Exact, scaled, scaled>();
        add<Operation, double, double>();
    }

    void add_arithmetic() {
        add_number_pairs<arithmetic<'+'>, exact_arithmetic<'+'>>();
        add_number_pairs<arithmetic<'-'>, exact_arithmetic<'-'>>();
        add_number_pairs<arithmetic<'*'>, exact_arithmetic<'*'>>();
        add_number_pairs<divide, exact_divide>();
        add_whole_pairs<remainder>();
        add<magnitude, whole>();
        add<magnitude, natural>();
        add<exact_magnitude, scaled>();
        add<magnitude, double>();
        add<rounding_to, scaled, whole>();
        add<rounding_to, real_cell, whole>();
    }

    void add_text() {
        add<arithmetic<'+'>, text, text>();
        add<length_of, text>();
        add<length_of, bytes_view>();
        add<list_length, list_cell>();
        add<change_case<true>, text>();
        add<change_case<false>, text>();
        add<trimming, text>();
        add<search<"contains">, text, text>();
        add<search<"starts_with">, text, text>();
        add<search<"ends_with">, text, text>();
        add<slicing, text, whole, whole>();
        add<slicing_to_the_end, text, whole>();
        add<replacing, text, text, text>();
        add<email_test, text>();
        add<pattern_test, text, text_pattern<>>();
    }

    template <label... Names>
    void add_calendar_parts() {
        (add<on_calendar<calendar_part<Names>>, timestamp>(), ...);
        (add<on_calendar<calendar_part<Names>>, instant, zone>(), ...);
    }
    template <class... Shifts>
    void add_shifts() {
        (add<Shifts, instant, whole>(), ...);
        (add<Shifts, timestamp, whole>(), ...);
    }

    void add_calendar() {
        add_calendar_parts<"year", "quarter", "month", "day", "weekday", "hour", "minute", "second", "date_of",
                           "local_time">();
        add<truncation_to, date, period>();
        add<truncation_to, timestamp, period>();
        add<truncation_to, instant, period, zone>();
        add<placing_by, timestamp, zone>();
        add<placing_by, timestamp, zone, clock_change>();
        add<elapsed<micros_per_day>, timestamp, timestamp>();
        add<elapsed<micros_per_day>, instant, instant>();
        add<elapsed<micros_per_second>, timestamp, timestamp>();
        add<elapsed<micros_per_second>, instant, instant>();
        using namespace std::chrono;
        add<moving_by<"+ days", days>, penstock::date, whole>();
        add_shifts<moving_by<"+ days", days>, moving_by<"+ hours", hours>, moving_by<"+ minutes", minutes>,
                   moving_by<"+ seconds", seconds>>();
    }

    std::vector<overload> overloads_;
};

} // namespace penstock::detail
