#pragma once

#include <penstock/value/utf8.hpp>
#include <penstock/value/write_text.hpp>

#include <cstddef>
#include <string>
#include <string_view>

// Users' text for JSON and for terminals. html.hpp has the same for pages.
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

/// `text` with its control characters spelt out, but for those in `kept`, so that it cannot steer a terminal.
inline std::string spelt_out(std::string_view text, std::u32string_view kept = {}) {
    std::string made;
    for (std::size_t at = 0, start = 0; at < text.size(); start = at) {
        char32_t const code = next_character(text, at);
        bool const is_control = code < 0x20 || (code >= 0x7F && code < 0xA0) || code == not_a_character;
        if (!is_control || kept.find(code) != std::u32string_view::npos) made += text.substr(start, at - start);
        else made += code == '\n' ? "\\n" : fmt::format("\\x{:02X}", text[at - 1] & 0xFF);
    }
    return made;
}

} // namespace penstock::detail
