#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// Whether text that was typed in the wrong place could be a part of a URL or connection string.
inline bool may_hold_secret(std::string_view text) { return text.find_first_of(":@=") != std::string_view::npos; }

inline std::string with_commas(std::vector<std::string> const& names) {
    std::string list;
    for (std::string const& each : names) add_to_list(list, each);
    return list;
}

/// Throws for a name that is not among the `valid` ones of its kind, and lists those.
[[noreturn]] inline void refuse_unknown(std::string_view what, std::string_view given,
                                        std::vector<std::string> const& valid) {
    std::string const problem = given.empty() || may_hold_secret(given)
                                    ? fmt::format("there is no such {}", what)
                                    : fmt::format("there is no {} {}", what, excerpt(given));
    if (valid.empty()) fail(cause::usage, "{}, nor any other", problem);
    fail(cause::usage, "{}; the valid ones are {}", problem, with_commas(valid));
}

} // namespace penstock::detail
