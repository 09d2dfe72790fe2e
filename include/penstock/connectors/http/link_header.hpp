#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace penstock::detail {

/// Removes and returns the text before the first `separator` outside quotes and angle brackets.
inline std::string_view take_header_item(std::string_view& text, char separator) {
    std::size_t end = 0;
    for (char closer = 0; end < text.size() && (closer != 0 || text[end] != separator); ++end) {
        if (closer == '"' && text[end] == '\\') ++end;
        else if (closer != 0) closer = text[end] == closer ? '\0' : closer;
        else if (text[end] == '"') closer = '"';
        else if (text[end] == '<') closer = '>';
    }
    std::string_view const taken = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return trimmed(taken);
}

/// The target of the link with rel="next" in a Link header (RFC 8288).
inline std::optional<std::string> next_link(std::string_view header) {
    while (!header.empty()) {
        std::string_view link = take_header_item(header, ',');
        if (link.empty()) continue;
        std::string_view const target = take_header_item(link, ';');
        if (!target.starts_with('<') || !target.ends_with('>'))
            fail(cause::data, "its Link header is not of the form <address>; rel=\"next\"");
        while (!link.empty()) {
            std::string_view parameter = take_header_item(link, ';');
            if (!same_ignoring_case(take_header_item(parameter, '='), "rel")) continue;
            std::string_view relations = trimmed(parameter);
            if (relations.starts_with('"')) relations = relations.substr(1, relations.size() - 2);
            while (!relations.empty())
                if (same_ignoring_case(take_header_item(relations, ' '), "next"))
                    return std::string(target.substr(1, target.size() - 2));
        }
    }
    return std::nullopt;
}

} // namespace penstock::detail
