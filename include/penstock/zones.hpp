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

using std::chrono::locate_zone;
using std::chrono::time_zone;

inline std::int64_t within_table(time_zone const& /*zone*/, std::int64_t second) { return second; }
inline void check_zone_tables() {}

#else

// The date library reads a zone's table of changes, but not the rule that follows it.
using ::date::locate_zone;
using ::date::time_zone;

/// Most full tables end in 2037. A year after the end takes its changes from a listed one whose March to December
/// fall on the same weekdays.
inline std::int64_t within_table(time_zone const& zone, std::int64_t second) {
    constexpr int last_listed = 2037;
    constexpr std::int64_t day = 86'400;
    if (second < days_since_1970(last_listed + 1, 1, 1) * day) return second;
    auto const next_change = zone.get_info(::date::sys_seconds{std::chrono::seconds{second}}).end;
    if (next_change < ::date::sys_days{::date::year{10'000} / 1 / 1}) return second;
    std::int64_t const march = days_since_1970(civil_time::at(second * micros_per_second).year, 3, 1);
    int twin = last_listed;
    while ((march - days_since_1970(twin, 3, 1)) % 7 != 0) --twin;
    return second - (march - days_since_1970(twin, 3, 1)) * day;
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

    std::int64_t offset_at(std::int64_t second) const override {
        return zone_->get_info(std::chrono::sys_seconds{std::chrono::seconds{within_table(*zone_, second)}})
            .offset.count();
    }

    static std::shared_ptr<zone_rules const> find(std::string const& name) {
        time_zone const* found = nullptr;
        try {
            found = locate_zone(name);
        } catch (std::runtime_error const&) {
            fail(cause::usage, "there is no time zone {}", excerpt(name));
        }
        check_zone_tables();
        return std::make_shared<system_zone>(found);
    }

private:
    time_zone const* zone_;
};

inline bool const zones_registered = (find_zone_rules = &system_zone::find, true);

} // namespace penstock::detail
