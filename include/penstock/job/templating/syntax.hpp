#pragma once

#include <cstddef>
#include <string_view>

namespace penstock::detail {

/// A run of literal text, or a field in braces.
struct template_piece {
    std::size_t start = 0;
    std::string_view literal{};
    std::string_view name{};    ///< Empty unless it is a field.
    std::string_view spec{};    ///< What follows the colon.
    std::string_view problem{}; ///< Empty unless it is malformed.
};

/// Reads the piece of a template at `at`, and steps over it. The compiler and the run use the same code.
constexpr template_piece next_template_piece(std::string_view text, std::size_t& at) {
    auto const next_brace = [&](std::size_t from) {
        while (from < text.size() && text[from] != '{' && text[from] != '}') ++from;
        return from;
    };
    std::size_t const start = at;
    at = next_brace(start);
    if (at > start) return {start, text.substr(start, at - start)};
    if (start + 1 < text.size() && text[start + 1] == text[start]) {
        at += 2;
        return {start, text.substr(start, 1)};
    }
    if (text[start] == '}') return {.start = start, .problem = "this } closes nothing; write }} for a brace"};
    std::size_t const end = next_brace(start + 1);
    if (end == text.size() || text[end] == '{')
        return {.start = start, .problem = "this { is not closed; write {{ for a brace"};
    at = end + 1;
    std::size_t colon = start + 1;
    while (colon < end && text[colon] != ':') ++colon;
    if (colon == start + 1) return {.start = start, .problem = "a field needs the name of a column"};
    return {.start = start,
            .name = text.substr(start + 1, colon - start - 1),
            .spec = colon < end ? text.substr(colon + 1, end - colon - 1) : std::string_view()};
}

} // namespace penstock::detail
