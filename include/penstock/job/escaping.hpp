#pragma once

#include <penstock/value/utf8.hpp>
#include <penstock/value/write_text.hpp>

#include <cstddef>
#include <string>
#include <string_view>

// Users' text for JSON. html.hpp has the same for pages.
namespace penstock::detail {

/// `text` as a JSON string, in its quotes.
inline std::string json_string(std::string_view text) {
    buffer<char> out;
    append_json_string(out, mended_utf8(text));
    return std::string(out.text());
}

/// The same without the quotes.
inline std::string json_characters(std::string_view text) {
    std::string const quoted = json_string(text);
    return quoted.substr(1, quoted.size() - 2);
}

} // namespace penstock::detail
