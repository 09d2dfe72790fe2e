#pragma once

#include <penstock/value/ascii.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace penstock::detail {

/// What comes before the colon of a URL; empty if `url` is none.
inline std::string scheme_of(std::string_view url) {
    std::string scheme(url.substr(0, url.find(':')));
    std::ranges::transform(scheme, scheme.begin(), to_lower);
    bool const is_word = std::ranges::all_of(scheme, [](char c) { return is_letter(c) || is_digit(c) || c == '+'; });
    return is_word && scheme.size() < url.size() ? scheme : "";
}

/// What follows a URL's scheme and any two slashes; all of `url` if it has no scheme.
inline std::string after_scheme(std::string_view url) {
    if (scheme_of(url).empty()) return std::string(url);
    url.remove_prefix(url.find(':') + 1);
    return std::string(url.substr(url.starts_with("//") ? 2 : 0));
}

} // namespace penstock::detail
