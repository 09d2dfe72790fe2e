#pragma once

#include <penstock/job/text_file.hpp>
#include <penstock/value/utf8_check.hpp>

#include <cstddef>
#include <string_view>

namespace penstock::detail {

inline constexpr std::size_t deepest_rule = 100;

/// The text of some rules, under the name of its file, or under none if it comes from a string.
struct rule_source {
    written_text written;

    /// Throws for a mistake at byte `at`.
    [[noreturn]] void refuse(std::size_t at, std::string_view message) const {
        if (!written.name.empty()) written.refuse(at, "{}", message);
        std::string_view const all = written.text;
        std::size_t const start = all.substr(0, at).rfind('\n') + 1;
        std::string_view const shown = all.substr(start, all.find('\n', start) - start);
        text_position const found(all, at);
        fail(cause::usage, "the rule {}, {}position {}: {}", excerpt(shown.substr(0, find_invalid_utf8(shown))),
             found.line > 1 ? fmt::format("line {}, ", found.line) : "", found.column, message);
    }
};

} // namespace penstock::detail
