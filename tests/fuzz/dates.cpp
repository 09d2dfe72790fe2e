// Dates and times: the fast paths against the general code, the calendar against the C library's, and patterns
// against the writer.

#include "converting.hpp"

#include <ctime>

namespace fuzz {
namespace {

void compare_with_c(std::int64_t micros) {
    std::time_t const seconds = detail::floor_divide(micros, detail::micros_per_second);
    std::tm parts{};
    require(::gmtime_r(&seconds, &parts) != nullptr, "C knows the date");
    require_same(shown(cell::of(kind::timestamp, micros)).substr(0, 19),
                 fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", parts.tm_year + 1900, parts.tm_mon + 1,
                             parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec),
                 "C has the same calendar");
}

void write_by_patterns(std::int64_t micros) {
    for (std::string const pattern : {"%d.%m.%Y %H:%M:%S,%f", "%B %d, %Y %I:%M:%S.%f %p", "%Y%m%d%H%M%S%f"}) {
        buffer<char> text;
        detail::append_time(text, micros, pattern);
        auto const back = converted(converter({.type = kind::timestamp}, {.date_format = pattern}), text.text());
        require(back && back->integer == micros, "what a pattern writes reads back", text.text());
    }
}

} // namespace

void test(std::string_view input) {
    unsigned const settings = take_byte(input);
    std::string_view const first = input.substr(0, input.find('\n'));
    std::string_view const text = input.substr(input.find('\n') + 1);
    conversion_options options{.date_order = static_cast<date_order>(settings % 4 % 3),
                               .timezone = (settings & 4) != 0 ? "-11:30" : ""};
    if ((settings & 8) != 0) options.date_format = first;
    if ((settings & 64) != 0) options.columns = {{.epoch = static_cast<epoch>(settings % 5)}};

    for (kind const type : {kind::date, kind::timestamp, kind::instant}) {
        std::optional<converter> to;
        try {
            to.emplace(column{.type = type}, options);
        } catch (error const& problem) {
            return require(problem.why() == cause::usage, "only a wrong pattern throws");
        }
        to->observe(first);
        std::optional<cell> const value = checked(*to, text);
        if (!value) continue;
        std::int64_t const micros = value->integer * (type == kind::date ? detail::micros_per_day : 1);
        require(detail::in_calendar(micros), "a date is in the years 1 to 9999");
        compare_with_c(micros);
        write_by_patterns(micros);
    }
}

} // namespace fuzz
