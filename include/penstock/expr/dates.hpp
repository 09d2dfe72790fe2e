#pragma once

#include <penstock/expr/comparison.hpp>
#include <penstock/expr/expression.hpp>
#include <penstock/value/zone.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// Calendar functions take a date or a timestamp, or an instant and the zone in which to read it.
namespace penstock {

template <class Operation, class... Operands>
struct needs_date_or_zone {
    static_assert(never<Operation>, "a calendar function takes a date, a timestamp, or an instant and a time zone");
};

/// A length of the calendar or the clock. Weeks start on Monday.
enum class period : std::uint8_t { year, quarter, month, week, day, hour, minute, second };

namespace detail {

constexpr std::int64_t weekday_of(std::int64_t days) { return days + 3 - floor_divide(days + 3, 7) * 7 + 1; }

/// Applies `Function` to a wall-clock reading.
template <class Function>
struct on_calendar {
    static constexpr std::string_view name = Function::name;
    template <class... Operands>
    using mistake = needs_date_or_zone<Function, Operands...>;
    Function function;

    auto operator()(timestamp reading) const { return function(reading); }
    auto operator()(instant moment, zone const& where) const { return function(where.local(moment)); }
};

template <label Name>
struct calendar_part {
    static constexpr std::string_view name = Name.view();

    auto operator()(timestamp reading) const {
        std::int64_t const days = floor_divide(reading.micros(), micros_per_day);
        civil_time const time = civil_time::at(reading.micros());
        if constexpr (name == "date_of") return date::from_days(days);
        else if constexpr (name == "local_time") return reading;
        else if constexpr (name == "weekday") return weekday_of(days);
        else if constexpr (name == "year") return std::int64_t{time.year};
        else if constexpr (name == "quarter") return std::int64_t{(time.month + 2) / 3};
        else if constexpr (name == "month") return std::int64_t{time.month};
        else if constexpr (name == "day") return std::int64_t{time.day};
        else if constexpr (name == "hour") return std::int64_t{time.hour};
        else if constexpr (name == "minute") return std::int64_t{time.minute};
        else return std::int64_t{time.second};
    }
};

template <label Name>
struct calendar_function {
    template <expression A>
    auto operator()(A const& value) const {
        return call(on_calendar<calendar_part<Name>>{}, value);
    }
    template <expression A>
    auto operator()(A const& moment, zone const& where) const {
        return call(on_calendar<calendar_part<Name>>{}, moment, where);
    }
};

struct truncation {
    static constexpr std::string_view name = "truncate";
    template <class... Operands>
    using mistake = needs_date_or_zone<truncation, Operands...>;
    period to;

    timestamp operator()(timestamp reading) const {
        civil_time time = civil_time::at(reading.micros());
        time.microsecond = 0;
        if (to < period::second) time.second = 0;
        if (to < period::minute) time.minute = 0;
        if (to < period::hour) time.hour = 0;
        if (to < period::week) time.day = 1;
        if (to < period::month) time.month = to == period::year ? 1 : (time.month - 1) / 3 * 3 + 1;
        std::int64_t const back = to == period::week ? weekday_of(time.micros() / micros_per_day) - 1 : 0;
        return timestamp::from_micros(time.micros() - back * micros_per_day);
    }
    date operator()(date day) const { return date::from_days((*this)(timestamp(day)).micros() / micros_per_day); }

    instant operator()(instant moment, zone const& where) const {
        timestamp const reading = where.local(moment);
        timestamp const start = (*this)(reading);
        // Within a day the moment's own offset stays, so that a repeated hour is two periods.
        if (to > period::day) return moment - (reading - start);
        std::string why;
        instant const earlier = where.find(start, clock_change::earlier, why).value_or(moment);
        return where.local(earlier) == start ? earlier : where.find(start, clock_change::later, why).value_or(moment);
    }
};

struct placing {
    static constexpr std::string_view name = "to_instant";
    clock_change policy;

    instant operator()(timestamp reading, zone const& where) const {
        std::string why;
        if (auto const moment = where.find(reading, policy, why)) return *moment;
        fail(cause::data, "{}: {}", to_text(reading), why);
    }
};

template <std::int64_t Unit>
struct elapsed {
    static constexpr std::string_view name = Unit == micros_per_day ? "days_between" : "seconds_between";

    template <class A, comparable<A> B>
        requires requires(A time) { time.micros(); }
    auto operator()(A from, B to) const {
        if constexpr (Unit == micros_per_day) return (to.micros() - from.micros()) / Unit;
        else return static_cast<double>(to.micros() - from.micros()) / Unit;
    }
};

} // namespace detail

inline constexpr detail::calendar_function<"year"> year{};
inline constexpr detail::calendar_function<"quarter"> quarter{};
inline constexpr detail::calendar_function<"month"> month{};
inline constexpr detail::calendar_function<"day"> day{};
/// From 1 for Monday to 7 for Sunday.
inline constexpr detail::calendar_function<"weekday"> weekday{};
inline constexpr detail::calendar_function<"hour"> hour{};
inline constexpr detail::calendar_function<"minute"> minute{};
inline constexpr detail::calendar_function<"second"> second{};
/// The day as a `date`.
inline constexpr detail::calendar_function<"date_of"> date_of{};
/// What clocks in a zone show at an instant, as a `timestamp`.
inline constexpr detail::calendar_function<"local_time"> local_time{};

/// The start of the period in which `value` lies, in its own type.
template <expression A>
auto truncate(A const& value, period to) {
    return detail::call(detail::truncation{to}, value);
}

template <expression A>
auto truncate(A const& moment, period to, zone const& where) {
    return detail::call(detail::truncation{to}, moment, where);
}

/// The instant at which clocks in `where` show `reading`. One that they skipped or repeated throws by default.
template <expression A>
auto to_instant(A const& reading, zone const& where, clock_change policy = clock_change::refuse) {
    return detail::call(detail::placing{policy}, reading, where);
}

/// Whole days from `from` to `to`.
template <class A, class B>
    requires detail::operands<A, B>
auto days_between(A const& from, B const& to) {
    return detail::call(detail::elapsed<detail::micros_per_day>{}, from, to);
}

/// Seconds from `from` to `to`, as a `double`.
template <class A, class B>
    requires detail::operands<A, B>
auto seconds_between(A const& from, B const& to) {
    return detail::call(detail::elapsed<detail::micros_per_second>{}, from, to);
}

} // namespace penstock
