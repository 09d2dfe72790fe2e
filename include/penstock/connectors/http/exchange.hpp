#pragma once

#include <penstock/connectors/curl/url.hpp>
#include <penstock/connectors/http/json_fields.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {

/// What may change from page to page.
struct http_request {
    std::string url{}; ///< With its query.
    std::string body{};

    /// The first value of a query parameter.
    std::optional<std::string> parameter(std::string_view name) const {
        for (std::string_view const pair : query())
            if (has_name(pair, name)) return decoded(pair.substr(std::min(pair.find('='), pair.size() - 1) + 1));
        return std::nullopt;
    }

    /// Adds a query parameter, also if there is one of this name.
    void add_parameter(std::string_view name, std::string_view value) {
        std::vector<std::string> pairs = query();
        pairs.push_back(detail::percent_encoded(name) + '=' + detail::percent_encoded(value));
        set_query(pairs);
    }

    /// Adds a query parameter in place of any of this name.
    void set_parameter(std::string_view name, std::string_view value) {
        std::vector<std::string> pairs = query();
        std::erase_if(pairs, [&](std::string const& pair) { return has_name(pair, name); });
        set_query(pairs);
        add_parameter(name, value);
    }

private:
    static std::string decoded(std::string_view text) {
        std::string spaced(text);
        std::ranges::replace(spaced, '+', ' ');
        return detail::percent_decoded(spaced);
    }
    static bool has_name(std::string_view pair, std::string_view name) {
        return decoded(pair.substr(0, pair.find('='))) == name;
    }

    std::vector<std::string> query() const {
        std::string const whole = url.substr(0, url.find('#'));
        std::string const text = whole.substr(std::min(whole.find('?'), whole.size() - 1) + 1);
        std::vector<std::string> pairs;
        for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
            end = std::min(text.find('&', at), text.size());
            if (end > at) pairs.push_back(text.substr(at, end - at));
        }
        return pairs;
    }

    /// Not through libcurl, which changes the case of escapes, and so would spoil a signed URL.
    void set_query(std::vector<std::string> const& pairs) {
        std::string text;
        for (std::string const& pair : pairs) detail::add_to_list(text, pair, "&");
        url = url.substr(0, url.find_first_of("?#")) + '?' + text;
    }
};

/// What a server has answered.
struct http_response {
    int status = 0;
    std::vector<std::pair<std::string, std::string>> headers{};
    std::string body{};
    std::string url{};    ///< After any redirects, with its query.
    std::size_t page = 1; ///< The number of the page or batch, from 1.

    /// The values of all headers of this name, in any case, joined by commas.
    std::string header(std::string_view name) const {
        std::string values;
        for (auto const& [key, value] : headers)
            if (detail::same_ignoring_case(key, name)) detail::add_to_list(values, value);
        return values;
    }

    /// The value at a dotted path in a JSON body: a string's content, or else its JSON text. None if null or absent.
    std::optional<std::string> json_field(std::string_view path) const { return detail::json_fields(body).text(path); }

    /// The whole URL that a link in this response stands for.
    std::string resolve(std::string const& link) const {
        detail::parsed_url target(url, "the response's address");
        target.go_to(link, cause::data, "the link");
        return target.text();
    }
};

} // namespace penstock
