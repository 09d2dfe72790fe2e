#pragma once

// Including this header anywhere in a program lets `penstock::zone` and `.timezone` take IANA names.

#include <penstock/penstock.hpp>

#include <penstock/value/zone.hpp>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>

#if __cpp_lib_chrono < 201907L
#include <date/tz.h>
#endif

namespace penstock::detail {

#if __cpp_lib_chrono >= 201907L

using std::chrono::get_tzdb;
using std::chrono::locate_zone;
using std::chrono::time_zone;

inline std::int64_t offset_in(time_zone const& zone, std::int64_t second) {
    return zone.get_info(std::chrono::sys_seconds{std::chrono::seconds{second}}).offset.count();
}
inline void check_zone_tables() {}

#else

// The date library reads a zone's table of changes, but not the rule that follows it.
using ::date::get_tzdb;
using ::date::locate_zone;
using ::date::time_zone;

/// Most full tables end in 2037. A year after the end takes its changes from a listed one whose March to December
/// fall on the same weekdays. Longer tables list changes for Ramadan, which the rule after them lacks; since those
/// move through the year, three such years outvote them.
inline std::int64_t offset_in(time_zone const& zone, std::int64_t second) {
    constexpr int usual_end = 2037;
    constexpr std::int64_t day = 86'400;
    auto const listed = [&](std::int64_t at) { return zone.get_info(::date::sys_seconds{std::chrono::seconds{at}}); };
    ::date::sys_info const own = listed(second);
    if (second < days_since_1970(usual_end + 1, 1, 1) * day || own.end < ::date::sys_days{::date::year{10'000} / 1 / 1})
        return own.offset.count();
    bool const is_longer = own.begin >= ::date::sys_days{::date::year{usual_end + 2} / 1 / 1};
    int twin =
        is_longer ? civil_time::at(own.begin.time_since_epoch().count() * micros_per_second).year : usual_end + 1;
    std::int64_t const march = days_since_1970(civil_time::at(second * micros_per_second).year, 3, 1);
    auto const in_next_twin = [&] {
        do --twin;
        while ((march - days_since_1970(twin, 3, 1)) % 7 != 0);
        return listed(second - (march - days_since_1970(twin, 3, 1)) * day).offset.count();
    };
    std::int64_t const first = in_next_twin();
    return !is_longer || first == in_next_twin() ? first : in_next_twin();
}

/// Slim tables end when a zone's present rule began, so they know nothing of summer time in Paris in 2020.
inline void check_zone_tables() {
    constexpr ::date::sys_days summer = ::date::year{2020} / 7 / 1;
    if (locate_zone("Europe/Paris")->get_info(summer).end > summer + ::date::days{366})
        fail(cause::outside, "the time zone files are in the slim form, which the date library misreads: install "
                             "full ones (zic -b fat), or build with g++ 13 or later");
}

#endif

class system_zone final : public zone_rules {
public:
    explicit system_zone(time_zone const* zone) : zone_(zone) {}

    std::int64_t offset_at(std::int64_t second) const override { return offset_in(*zone_, second); }

    static std::shared_ptr<zone_rules const> find(std::string const& name) {
        try {
            static_cast<void>(get_tzdb());
        } catch (std::runtime_error const& problem) {
            fail(cause::outside, "the system's time zones cannot be read; install tzdata ({})",
                 trimmed(problem.what()));
        }
        time_zone const* found = nullptr;
        try {
            // The date library takes each file for a zone, and this one leads to the machine's.
            if (name != "localtime") found = locate_zone(name);
        } catch (std::runtime_error const&) { // NOLINT(bugprone-empty-catch): it says only that there is none
        }
        if (found == nullptr) fail(cause::usage, "there is no time zone {}", excerpt(name));
        check_zone_tables();
        return std::make_shared<system_zone>(found);
    }

private:
    time_zone const* zone_;
};

inline bool const zones_registered = (find_zone_rules = &system_zone::find, true);

} // namespace penstock::detail
