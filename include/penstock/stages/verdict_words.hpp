#pragma once

#include <penstock/stages/validate.hpp>

#include <span>
#include <string>
#include <string_view>

namespace penstock::detail {

template <class>
std::span<failure const> verdict_writer::failures(cell const* cells, schema const& columns, bool is_plain_value) {
    failures_.clear();
    for (auto const [rule, is_warning] : found.findings) {
        text_.clear();
        for (std::string_view const name : rule->columns) add_to_list(text_, name);
        failure& made =
            failures_.emplace_back(failure{found.memory->copy(text_), rule->name, {}, rule->message, is_warning});
        if (cells == nullptr) continue;
        std::string value;
        std::string shown;
        for (std::size_t i = 0; i < (is_plain_value ? 1 : rule->columns.size()); ++i) {
            std::size_t const at = is_plain_value ? 0 : position_of(columns, rule->columns[i]);
            std::string const text = text_of(cells[at], columns[at], "null");
            add_to_list(value, cells[at].is_null() && rule->columns.size() == 1 ? "" : text);
            add_to_list(shown, cells[at].has_characters() || cells[at].has_items() ? excerpt(text) : text);
        }
        made.value = found.memory->copy(value);
        if (made.message.empty())
            made.message =
                found.memory->copy(fmt::format("{} breaks the rule {}", shown.empty() ? "the row" : shown, rule->name));
    }
    found.findings.clear();
    return failures_;
}

} // namespace penstock::detail
