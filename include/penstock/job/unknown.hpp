#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>

#include <algorithm>
#include <cstddef>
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

/// Says that a name is not among the `valid` ones of its kind, and lists those.
inline std::string no_such(std::string_view what, std::string_view given, std::vector<std::string> const& valid) {
    std::string const problem = given.empty() || may_hold_secret(given)
                                    ? fmt::format("there is no such {}", what)
                                    : fmt::format("there is no {} {}", what, excerpt(given));
    return problem + (valid.empty() ? ", nor any other" : "; the valid ones are " + with_commas(valid));
}

/// The valid name of which `given` is likely a slip; empty if there is none.
inline std::string likely_meant(std::string_view given, std::vector<std::string> const& valid) {
    std::string const near = valid.empty() ? "" : valid[nearest(given, valid)];
    return edit_distance(given, near) <= given.size() / 2 ? near : "";
}

/// As `no_such` where the list may be long, so that a slip gets only the name that was meant.
inline std::string no_such_among_many(std::string_view what, std::string_view given,
                                      std::vector<std::string> const& valid) {
    std::string const meant = likely_meant(given, valid);
    if (meant.empty()) return no_such(what, given, valid);
    return fmt::format("there is no {} {} (did you mean {}?)", what, excerpt(given), excerpt(meant));
}

[[noreturn]] inline void refuse_unknown(std::string_view what, std::string_view given,
                                        std::vector<std::string> const& valid) {
    fail(cause::usage, "{}", no_such(what, given, valid));
}

/// The position of `given` among the `valid` names.
inline std::size_t choice_among(std::string_view what, std::string_view given, std::vector<std::string> const& valid) {
    auto const found = std::ranges::find(valid, given);
    if (found == valid.end()) refuse_unknown(what, given, valid);
    return static_cast<std::size_t>(found - valid.begin());
}

} // namespace penstock::detail
