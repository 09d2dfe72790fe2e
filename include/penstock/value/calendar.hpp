#pragma once

#include <penstock/value/error.hpp>

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace penstock {
namespace detail {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;

inline constexpr std::array<std::string_view, 12> month_names = {"January",   "February", "March",    "April",
                                                                 "May",       "June",     "July",     "August",
                                                                 "September", "October",  "November", "December"};

constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr int days_in_month(int year, int month) {
    constexpr std::array<int, 12> days = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[static_cast<std::size_t>(month - 1)] + (month == 2 && std::chrono::year{year}.is_leap() ? 1 : 0);
}

constexpr std::int64_t days_since_1970(int year, int month, int day) {
    std::chrono::year_month_day const civil{std::chrono::year{year}, std::chrono::month{static_cast<unsigned>(month)},
                                            std::chrono::day{static_cast<unsigned>(day)}};
    return std::chrono::sys_days{civil}.time_since_epoch().count();
}

inline constexpr std::int64_t first_day = days_since_1970(1, 1, 1);
inline constexpr std::int64_t last_day = days_since_1970(9999, 12, 31);

constexpr bool in_calendar(std::int64_t micros) {
    return micros >= first_day * micros_per_day && micros < (last_day + 1) * micros_per_day;
}

/// A calendar and clock reading, part by part.
struct civil_time {
    int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, microsecond = 0;

    static constexpr civil_time at(std::int64_t micros) {
        std::int64_t const days = floor_divide(micros, micros_per_day);
        auto const of_day = static_cast<std::uint64_t>(micros - days * micros_per_day);
        auto const seconds = static_cast<int>(of_day / micros_per_second);
        std::chrono::year_month_day const civil{std::chrono::sys_days{std::chrono::days{days}}};
        return {int{civil.year()},
                static_cast<int>(unsigned{civil.month()}),
                static_cast<int>(unsigned{civil.day()}),
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60,
                static_cast<int>(of_day % micros_per_second)};
    }

    constexpr std::int64_t micros() const {
        std::int64_t const seconds = (hour * 60 + minute) * 60 + second;
        return days_since_1970(year, month, day) * micros_per_day + seconds * micros_per_second + microsecond;
    }

    /// Why no calendar or clock shows this; empty if one does.
    std::string problem() const {
        if (year < 1 || year > 9999) return "years run from 1 to 9999";
        if (month < 1 || month > 12) return fmt::format("there is no month {}", month);
        if (day < 1 || day > days_in_month(year, month))
            return fmt::format("{} {} has {} days", month_names[static_cast<std::size_t>(month - 1)], year,
                               days_in_month(year, month));
        if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 || microsecond < 0 ||
            microsecond >= micros_per_second)
            return fmt::format("there is no time {:02}:{:02}:{:02}", hour, minute, second);
        return {};
    }

    std::int64_t checked_micros() const {
        if (std::string const why = problem(); !why.empty()) fail(cause::data, "no such date or time: {}", why);
        return micros();
    }
};

/// Not `std::chrono::months` or `years`, which are averages and no steps on a calendar.
template <class Period>
concept fixed_length = Period::num % std::chrono::months::period::num != 0;

/// `micros` moved by a duration; leaving the calendar throws.
template <class Rep, class Period>
std::int64_t shifted(std::int64_t micros, std::chrono::duration<Rep, Period> by) {
    constexpr std::int64_t unit = std::chrono::microseconds(std::chrono::duration<Rep, Period>(1)).count();
    std::int64_t moved = 0;
    if (__builtin_mul_overflow(by.count(), unit, &moved) || __builtin_add_overflow(moved, micros, &moved) ||
        !in_calendar(moved))
        fail(cause::data, "a date leaves the years 1 to 9999");
    return moved;
}

/// What `timestamp` and `instant` have in common.
template <class Self>
class clock_reading {
public:
    static constexpr Self from_micros(std::int64_t since_1970) {
        Self made;
        made.micros_ = since_1970;
        return made;
    }
    constexpr std::int64_t micros() const { return micros_; }

    friend constexpr bool operator==(Self a, Self b) { return a.micros_ == b.micros_; }
    friend constexpr auto operator<=>(Self a, Self b) { return a.micros_ <=> b.micros_; }
    friend constexpr std::chrono::microseconds operator-(Self a, Self b) {
        return std::chrono::microseconds{a.micros_ - b.micros_};
    }
    template <class Rep, fixed_length Period>
    friend Self operator+(Self from, std::chrono::duration<Rep, Period> by) {
        return from_micros(shifted(from.micros_, by));
    }
    template <class Rep, fixed_length Period>
    friend Self operator-(Self from, std::chrono::duration<Rep, Period> by) {
        return from + -by;
    }

private:
    friend Self;
    constexpr explicit clock_reading(std::int64_t micros = 0) : micros_(micros) {}
    std::int64_t micros_;
};

} // namespace detail

/// A day in the Gregorian calendar, in the years 1 to 9999.
class date {
public:
    constexpr date() = default;
    /// Throws if there is no such day.
    date(int year, int month, int day)
        : days_(detail::civil_time{year, month, day}.checked_micros() / detail::micros_per_day) {}

    static constexpr date from_days(std::int64_t since_1970) {
        date made;
        made.days_ = since_1970;
        return made;
    }
    constexpr std::int64_t days() const { return days_; }
    constexpr std::int64_t micros() const { return days_ * detail::micros_per_day; }

    friend constexpr auto operator<=>(date, date) = default;
    friend constexpr std::chrono::days operator-(date a, date b) { return std::chrono::days{a.days_ - b.days_}; }
    friend date operator+(date from, std::chrono::days by) {
        return from_days(detail::shifted(from.micros(), by) / detail::micros_per_day);
    }
    friend date operator-(date from, std::chrono::days by) { return from + -by; }

private:
    std::int64_t days_ = 0;
};

/// What a wall clock shows, to the microsecond, with no time zone.
class timestamp : public detail::clock_reading<timestamp> {
public:
    constexpr timestamp() = default;
    /// Midnight at the start of `day`.
    constexpr timestamp(date day) : clock_reading(day.micros()) {}
    /// Throws if there is no such day or time.
    timestamp(int year, int month, int day, int hour = 0, int minute = 0, int second = 0, int microsecond = 0)
        : clock_reading(detail::civil_time{year, month, day, hour, minute, second, microsecond}.checked_micros()) {}
};

/// A point in time, to the microsecond.
class instant : public detail::clock_reading<instant> {
public:
    constexpr instant() = default;
    /// The moment at which clocks in UTC show `reading`.
    static constexpr instant utc(timestamp reading) { return from_micros(reading.micros()); }
};

} // namespace penstock
