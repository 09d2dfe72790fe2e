#pragma once

// Including this header anywhere in a program lets `penstock::zone` and `.timezone` take IANA names.

#include <penstock/penstock.hpp>

#include <penstock/value/zone.hpp>

#include <date/tz.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>

namespace penstock::detail {

class system_zone final : public zone_rules {
public:
    explicit system_zone(::date::time_zone const* zone) : zone_(zone) {}

    std::int64_t offset_at(std::int64_t second) const override {
        return zone_->get_info(::date::sys_seconds{std::chrono::seconds{within_table(second)}}).offset.count();
    }

    static std::shared_ptr<zone_rules const> find(std::string const& name) {
        try {
            return std::make_shared<system_zone>(::date::locate_zone(name));
        } catch (std::runtime_error const&) {
            fail(cause::usage, "there is no time zone {}", excerpt(name));
        }
    }

private:
    // The system's tables end in 2037, and the library does not read the rule that follows them. A later
    // year takes its changes from a listed one whose March to December fall on the same weekdays.
    static std::int64_t within_table(std::int64_t second) {
        constexpr int last_listed = 2037;
        constexpr std::int64_t day = 86'400;
        if (second < days_since_1970(last_listed + 1, 1, 1) * day) return second;
        std::int64_t const march = days_since_1970(civil_time::at(second * micros_per_second).year, 3, 1);
        int twin = last_listed;
        while ((march - days_since_1970(twin, 3, 1)) % 7 != 0) --twin;
        return second - (march - days_since_1970(twin, 3, 1)) * day;
    }

    ::date::time_zone const* zone_;
};

inline bool const zones_registered = (find_zone_rules = &system_zone::find, true);

} // namespace penstock::detail
