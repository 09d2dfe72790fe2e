#pragma once

#include <penstock/connectors/http/link_header.hpp>
#include <penstock/connectors/http/options.hpp>
#include <penstock/engine/pipe.hpp>
#include <penstock/formats/format.hpp>
#include <penstock/io/memory.hpp>
#include <penstock/stages/extract.hpp>

#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

/// For pages that are asked for by number or offset. Fields are dotted paths in a JSON response.
struct numbered_paging_options {
    /// Counts the rows of a page that is not JSON: see `rows_in`.
    std::function<std::size_t(http_response const&)> count_rows{};
    std::string more{};      ///< A field that is false on the last page.
    std::string parameter{}; ///< If empty, "page" or "offset".
    std::string records{};   ///< The array of rows. If empty, the whole response.
    std::string total{};     ///< A field with the number of pages, or for offsets, of rows.
};

/// For pages that name the next one. Fields are dotted paths in a JSON response.
struct linked_paging_options {
    bool may_be_absent = false; ///< The server leaves the field out even if the first page is the last.
    std::string more{};         ///< A field that is false on the last page.
    std::string parameter = "cursor";
    std::string records{}; ///< The array of rows. If named, an empty page that leads to itself is the last.
};

namespace detail {

inline std::uint64_t paging_number(std::optional<std::string> const& value, std::string_view what) {
    std::string const text = value.value_or("");
    std::uint64_t number = 0;
    auto const [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (problem != std::errc{} || end != text.data() + text.size())
        fail(cause::data, "{} is missing or not a whole number", what);
    return number;
}

/// What the `.more` field says; none if no such field is named.
inline std::optional<bool> says_more(json_fields& fields, std::string const& path) {
    if (path.empty()) return std::nullopt;
    std::optional<std::string> const flag = fields.text(path);
    if (flag != "true" && flag != "false")
        fail(cause::data, "the paging's .more field {} is missing or neither true nor false", excerpt(path));
    return flag == "true";
}

inline std::size_t rows_of_page(http_response const& page, json_fields& fields,
                                numbered_paging_options const& options) {
    if (trimmed(page.body).empty()) return 0;
    if (options.count_rows) return options.count_rows(page);
    if (std::optional<std::size_t> const count = fields.count(options.records)) return *count;
    fail(cause::data, "{} is not a JSON array: name the rows with the paging's .records, or give it .count_rows",
         options.records.empty() ? "the response" : excerpt(options.records));
}

/// Only an empty page or the server's own word ends the paging, since a short page may be the server's cap.
inline http_paging numbered_paging(std::uint64_t first, bool counts_pages, numbered_paging_options options) {
    if (options.parameter.empty()) options.parameter = counts_pages ? "page" : "offset";
    auto const start = [first, name = options.parameter](http_request& request) {
        if (request.parameter(name))
            fail(cause::usage, "the paging sets the parameter {}, so the query must not have it", excerpt(name));
        request.add_parameter(name, std::to_string(first));
    };
    auto const next = [first, counts_pages, options](http_response const& page, http_request& request) {
        if (page.status == 204) return false;
        json_fields fields(page.body);
        std::optional<bool> more = says_more(fields, options.more);
        if (more == false) return false;
        bool const needs_rows = !counts_pages || (!more && options.total.empty());
        std::size_t const rows = needs_rows ? rows_of_page(page, fields, options) : 1;
        std::uint64_t const position =
            paging_number(request.parameter(options.parameter), "the paging's .parameter") + (counts_pages ? 1 : rows);
        if (!more && !options.total.empty())
            more = position - first < paging_number(fields.text(options.total), "the paging's .total field");
        if (rows == 0 && more == true) fail(cause::data, "it has no rows, but says that there are more");
        request.set_parameter(options.parameter, std::to_string(position));
        return more.value_or(rows > 0);
    };
    return {next, true, start};
}

/// `follow(page, link, request)` makes the request for the value of `field`.
template <class Follow>
http_paging linked_paging(std::string field, linked_paging_options options, Follow const& follow) {
    return {[field = std::move(field), options = std::move(options), follow](http_response const& page,
                                                                             http_request& request) {
        if (page.status == 204) return false;
        json_fields fields(page.body);
        std::optional<bool> const more = says_more(fields, options.more);
        if (more == false) return false;
        std::string const link = fields.text(field).value_or("");
        if (link.empty() && more)
            fail(cause::data, "it says that there is more, but has nothing in {}", excerpt(field));
        // A misspelt field would otherwise pass for the end of the data.
        if (link.empty() && page.page == 1 && !options.may_be_absent && !fields.find(field))
            fail(cause::data, "it has no field {}; if the server leaves that out of the last page, set .may_be_absent",
                 excerpt(field));
        if (link.empty() && !fields.whole().starts_with('{')) fail(cause::data, "it is not a JSON object");
        if (link.empty()) return false;
        std::string const before = request.url;
        follow(page, link, request);
        return more || request.url != before || options.records.empty() || fields.count(options.records) != 0;
    }};
}

} // namespace detail

/// Asks for page `first`, then each next one. Servers differ on whether that is 0 or 1.
inline http_paging by_page(std::uint64_t first, numbered_paging_options options = {}) {
    return detail::numbered_paging(first, true, std::move(options));
}

/// Asks for offset `first`, which is 0 for most servers, and moves it on by the rows that each page has.
inline http_paging by_offset(std::uint64_t first, numbered_paging_options options = {}) {
    return detail::numbered_paging(first, false, std::move(options));
}

/// Sends each page's `field` as a query parameter of the next request, until it is null, empty or absent.
inline http_paging by_cursor(std::string field, linked_paging_options const& options = {}) {
    return detail::linked_paging(
        std::move(field), options,
        [name = options.parameter](http_response const&, std::string const& cursor, http_request& request) {
            request.set_parameter(name, cursor);
        });
}

/// Goes to the URL in each page's `field`, until it is null, empty or absent.
inline http_paging by_next_url(std::string field, linked_paging_options options = {}) {
    return detail::linked_paging(std::move(field), std::move(options),
                                 [](http_response const& page, std::string const& link, http_request& request) {
                                     request.url = page.resolve(link);
                                 });
}

/// Goes to the link with rel="next" in each page's Link header, until there is none.
inline http_paging by_link_header() {
    return {[](http_response const& page, http_request& request) {
        std::optional<std::string> const link = detail::next_link(page.header("Link"));
        if (link) request.url = page.resolve(*link);
        return link.has_value();
    }};
}

/// For `.count_rows`: reads a page in `format` and counts its records, bad ones too.
template <class Traits>
std::function<std::size_t(http_response const&)> rows_in(format_alone<Traits> format) {
    format.options.bad_rows.reset();
    return [format = std::move(format)](http_response const& page) {
        auto const rows = extract<untyped>(format.at(from_memory(page.body, "the response")));
        return static_cast<std::size_t>(rows.run({.bad_rows = discard, .threads = 1}).read);
    };
}

} // namespace penstock
