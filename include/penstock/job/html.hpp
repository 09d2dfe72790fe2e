#pragma once

#include <penstock/value/buffer.hpp>

#include <string>
#include <string_view>

namespace penstock {
namespace detail {

inline void append_html(buffer<char>& out, std::string_view text) {
    for (char const c : text) {
        switch (c) {
        case '&': out.append("&amp;"); break;
        case '<': out.append("&lt;"); break;
        case '>': out.append("&gt;"); break;
        case '"': out.append("&quot;"); break;
        case '\'': out.append("&#39;"); break;
        default: out.push_back(c);
        }
    }
}

} // namespace detail

/// `text` as HTML that shows it, for the text of an element or an attribute in quotes.
inline std::string escape_html(std::string_view text) {
    buffer<char> out;
    detail::append_html(out, text);
    return std::string(out.text());
}

} // namespace penstock
