#pragma once

#include <penstock/value/error.hpp>
#include <penstock/value/line_count.hpp>
#include <penstock/value/utf8.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace penstock::detail {

inline constexpr std::size_t longest_rules_text = std::size_t{1} << 20;
inline constexpr std::size_t deepest_rule = 100;

/// The text of some rules, and where it comes from.
struct rule_source {
    std::string file; ///< Empty for a string.
    std::string text;

    /// Throws for a mistake at byte `at`.
    [[noreturn]] void refuse(std::size_t at, std::string_view message) const {
        std::string_view const all = text;
        std::size_t const start = all.substr(0, at).find_last_of("\r\n") + 1;
        std::size_t const position = count_characters(all.substr(start, at - start)) + 1;
        std::size_t const line = count_lines(all.substr(0, start)) + 1;
        if (!file.empty()) fail(cause::usage, "{}:{}:{}: {}", file, line, position, message);
        std::string_view const shown = all.substr(start, all.find_first_of("\r\n", start) - start);
        fail(cause::usage, "the rule {}, {}position {}: {}", excerpt(shown.substr(0, find_invalid_utf8(shown))),
             line > 1 ? fmt::format("line {}, ", line) : "", position, message);
    }
};

} // namespace penstock::detail
