#pragma once

#include <penstock/connectors/curl/computed_text.hpp>
#include <penstock/connectors/http/exchange.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

/// A header or query parameter. One whose value is null is left out.
struct http_field {
    std::string name{};
    computed_text value{};
};

/// How one page leads to the next. `by_page` and its like make the usual ones.
struct http_paging {
    /// Turns the request that got this response into the one for the next page, or returns false after the last.
    std::function<bool(http_response const&, http_request&)> next{};
    /// Makes the same page twice in a row an error: the server has not heeded the change in the request.
    bool pages_differ = false;
    /// Prepares the first request.
    std::function<void(http_request&)> start{};
};

struct http_options {
    computed_text bearer{};
    computed_text body{};  ///< Of a source's requests.
    std::string ca_file{}; ///< Certificates to trust in place of the system's.
    std::chrono::milliseconds connect_timeout = std::chrono::seconds(30);
    std::string content_type{};        ///< If empty: a sink's format's own, and JSON for a `body`.
    std::vector<http_field> headers{}; ///< All count as credentials, except Accept and User-Agent.
    /// A header that carries a random key, the same in each try of a request. It lets a POST be repeated.
    std::string idempotency_header{};
    std::chrono::seconds idle_timeout{120}; ///< How long no bytes may come or go; 0 for no limit.
    /// Sees every response, whatever its status. It may throw to fail the run.
    std::function<void(http_response const&)> inspect{};
    std::size_t max_pages = 100'000;
    std::uint64_t max_response_size = std::uint64_t{1} << 30; ///< In bytes, after any content encoding is undone.
    std::chrono::milliseconds max_retry_wait = std::chrono::minutes(5);
    std::string method{}; ///< If empty: POST for a sink or with a `body`, otherwise GET.
    http_paging paging{};
    /// Gives the bytes that the format reads in place of a response's body.
    std::function<std::string(http_response const&)> parse{};
    std::string password{};
    std::optional<std::string> proxy{}; ///< Empty for none. If not set, the environment decides.
    std::vector<http_field> query{};
    /// Gives a new bearer token: after a 401, and at the start if there is no `bearer`.
    std::function<std::string()> refresh{};
    std::size_t retries = 4;
    std::chrono::milliseconds retry_wait{500}; ///< Before the first retry. It doubles each time.
    std::string shown_as{}; ///< Stands for the URL in messages, and its extension counts as a file's would.
    std::chrono::milliseconds timeout = std::chrono::hours(1); ///< For each try of a request; 0 for none.
    std::string user{};
};

namespace detail {

/// A checked URL without its login, and what goes with it.
struct http_endpoint {
    http_options options;
    std::string url;
    std::string origin;
    std::string name;

    http_endpoint(std::string const& address, http_options given) : options(std::move(given)) {
        parsed_url parsed(address, "the address of ps::http");
        if (parsed.scheme() != "http" && parsed.scheme() != "https")
            fail(cause::usage, "the address of ps::http starts with http:// or https://");
        parsed.take_login(options.user, options.password);
        url = parsed.text();
        origin = parsed.origin();
        name = options.shown_as.empty() ? origin + parsed.get(CURLUPART_PATH) : options.shown_as;
    }

    /// The first request of a run, with its parameters as of now.
    http_request request() const {
        http_request made{url, options.body.get().value_or("")};
        for (auto const& [key, value] : options.query)
            if (auto const text = value.get()) made.add_parameter(key, *text);
        return made;
    }
};

} // namespace detail
} // namespace penstock
