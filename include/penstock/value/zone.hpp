#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/calendar.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace penstock {

/// What to make of a local time that a change of clocks skipped or repeated.
enum class clock_change : std::uint8_t { refuse, earlier, later };

namespace detail {

/// The history of a named zone.
struct zone_rules {
    virtual ~zone_rules() = default;
    /// Seconds east of UTC at the given second since 1970.
    virtual std::int64_t offset_at(std::int64_t second) const = 0;
};

/// Set by <penstock/zones.hpp>.
inline std::shared_ptr<zone_rules const> (*find_zone_rules)(std::string const& name) = nullptr;

/// Seconds east of UTC for "Z", "UTC", "+05:30", "-0800" or "GMT+08".
inline std::optional<std::int64_t> read_offset(std::string_view text) {
    if (text == "Z" || text == "z") return 0;
    if (same_ignoring_case(text.substr(0, 3), "UTC") || same_ignoring_case(text.substr(0, 3), "GMT")) {
        text.remove_prefix(3);
        if (text.empty()) return 0;
    }
    if (text.size() < 2 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
    std::int64_t const sign = text[0] == '-' ? -1 : 1;
    text.remove_prefix(1);
    std::int64_t seconds = 0;
    for (std::int64_t const unit : {3600, 60, 1}) {
        if (text.empty()) break;
        if (unit != 3600 && text[0] == ':') text.remove_prefix(1);
        bool const two = text.size() > 1 && is_digit(text[1]);
        if (text.empty() || !is_digit(text[0]) || (!two && unit != 3600)) return std::nullopt;
        int const value = two ? (text[0] - '0') * 10 + (text[1] - '0') : text[0] - '0';
        if (value > (unit == 3600 ? 23 : 59)) return std::nullopt;
        seconds += value * unit;
        text.remove_prefix(two ? 2 : 1);
    }
    return text.empty() ? std::optional(sign * seconds) : std::nullopt;
}

} // namespace detail

/// A time zone: a fixed offset such as "UTC", "+05:30" or "GMT+08" (east), or with <penstock/zones.hpp> an IANA name.
class zone {
public:
    zone(std::string name) : name_(std::move(name)) {
        if (auto const offset = detail::read_offset(name_)) offset_ = *offset;
        else if (detail::find_zone_rules != nullptr) rules_ = detail::find_zone_rules(name_);
        else
            detail::fail(cause::usage,
                         "the time zone {} is not a fixed offset; for IANA names include <penstock/zones.hpp> and "
                         "link penstock::zones",
                         detail::excerpt(name_));
    }
    zone(char const* name) : zone(std::string(name)) {}

    std::string const& name() const { return name_; }

    /// What clocks here show at `moment`.
    timestamp local(instant moment) const {
        return timestamp::from_micros(moment.micros() + offset_at(moment.micros()));
    }

    /// The moment at which clocks here show `reading`; none, with the reason, if `policy` refuses it.
    std::optional<instant> find(timestamp reading, clock_change policy, std::string& why) const {
        // No offset reaches a day, so the two offsets that can apply are the ones a day to either side.
        std::int64_t const local = reading.micros();
        std::int64_t const before = local - offset_at(local - detail::micros_per_day);
        std::int64_t const after = local - offset_at(local + detail::micros_per_day);
        if (before == after) return instant::from_micros(before);
        bool const before_fits = before + offset_at(before) == local;
        bool const after_fits = after + offset_at(after) == local;
        if (before_fits != after_fits) return instant::from_micros(before_fits ? before : after);
        if (policy != clock_change::refuse)
            return instant::from_micros((before < after) == (policy == clock_change::earlier) ? before : after);
        why = fmt::format("clocks in {} {} that time; choose with .clock_change", name_,
                          before_fits ? "repeated" : "skipped");
        return std::nullopt;
    }

private:
    std::int64_t offset_at(std::int64_t micros) const {
        return (rules_ ? rules_->offset_at(detail::floor_divide(micros, detail::micros_per_second)) : offset_) *
               detail::micros_per_second;
    }

    std::string name_;
    std::int64_t offset_ = 0;
    std::shared_ptr<detail::zone_rules const> rules_;
};

} // namespace penstock
