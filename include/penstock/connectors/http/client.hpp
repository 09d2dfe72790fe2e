#pragma once

#include <penstock/connectors/curl/transfer.hpp>
#include <penstock/connectors/http/content_coding.hpp>
#include <penstock/connectors/http/headers.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One request on its way through retries and redirects.
struct http_call {
    std::string name; ///< For messages.
    std::string url;
    std::string method;
    std::string content_type{};
    spooled_bytes body{};
    std::size_t page = 1;
    bool delivers = false; ///< It carries a sink's rows.
};

/// A whole response. The body is in `bytes`, and in `head` only after `load`.
struct http_reply {
    http_response head;
    std::shared_ptr<spool> bytes = std::make_shared<spool>();

    http_response& load() {
        if (head.body.empty()) head.body = bytes->text();
        return head;
    }
};

/// Sends the requests of one source or sink during one run. One thread at a time.
class http_client {
public:
    http_client(std::shared_ptr<http_endpoint const> target, cancellation stop)
        : target_(std::move(target)), headers_(target_), stop_(std::move(stop)) {
        if (!options().method.empty() && !is_http_token(options().method))
            fail(cause::usage, "{}: {} is not a method", target_->name, excerpt(options().method));
    }

    std::string method(bool has_body) const {
        if (!options().method.empty()) return options().method;
        return has_body ? "POST" : "GET";
    }

    /// Gives a successful response, or throws. A body is never shown, since it may repeat a secret.
    http_reply send(http_call call) {
        std::string const key = options().idempotency_header.empty() ? "" : random_token();
        std::size_t retries = 0;
        bool refreshed = false;
        for (int redirects = 0;;) {
            http_reply reply;
            std::string const origin = check_destination(call);
            CURLcode const code = try_once(call, origin, key, reply);
            int const status = code == CURLE_OK ? reply.head.status : 0;
            // 202 has no data yet, and 206 and 207 are only a part of what was asked.
            bool const is_success = status >= 200 && status <= 205 && (status != 202 || call.delivers);
            bool const is_inspected = status != 0 && options().inspect;
            if (is_inspected || (is_success && !call.delivers))
                reply.bytes = decoded_body(reply.bytes, reply.head.header("Content-Encoding"), call.name,
                                           options().max_response_size);
            if (is_inspected) options().inspect(reply.load());
            if (is_success) return reply;
            if (char const* const location = transfer_.info<char*>(CURLINFO_REDIRECT_URL);
                location && is_redirect(status)) {
                if (++redirects > max_redirects)
                    fail(cause::outside, "{}: more than {} redirects", call.name, max_redirects);
                redirect(call, status, location);
            } else if (status != 401 || origin != target_->origin || std::exchange(refreshed, true) ||
                       !headers_.refresh()) {
                wait_to_retry(call, origin, code, status, retries++);
                refreshed = false;
            }
        }
    }

private:
    static constexpr int max_redirects = 10;

    http_options const& options() const { return target_->options; }

    static bool is_redirect(int status) { return (status >= 301 && status <= 303) || status == 307 || status == 308; }

    static bool may_pass(CURLcode code, int status) {
        for (CURLcode const each :
             {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_HTTP2, CURLE_HTTP2_STREAM, CURLE_PARTIAL_FILE,
              CURLE_OPERATION_TIMEDOUT, CURLE_SSL_CONNECT_ERROR, CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_RECV_ERROR})
            if (code == each) return true;
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    }

    bool is_repeatable(http_call const& call) const {
        return !options().idempotency_header.empty() || call.method == "GET" || call.method == "HEAD" ||
               call.method == "PUT" || call.method == "DELETE";
    }

    /// Checks a URL that a server may have chosen, drops any login from it, and returns its origin.
    std::string check_destination(http_call& call) const {
        parsed_url url(call.url, call.name + ": the next address");
        url.drop_login();
        call.url = url.text();
        std::string origin = url.origin();
        if (url.scheme() != "https" && (url.scheme() != "http" || target_->origin.starts_with("https")))
            fail(cause::outside, "{}: the server leads to {}, which is not HTTPS", call.name, origin);
        if (origin != target_->origin && call.method != "GET")
            fail(cause::outside, "{}: the server leads to another origin, {}, where a {} is not sent", call.name,
                 origin, call.method);
        return origin;
    }

    /// Clients differ on whether a POST becomes a GET after 301 and 302, which would drop its body.
    static void redirect(http_call& call, int status, std::string location) {
        call.url = std::move(location);
        if (status >= 307 || call.method == "GET") return;
        if (status != 303 || call.delivers)
            fail(cause::outside, "{}: the server answers the {} with a redirect ({}); give the final URL", call.name,
                 call.method, status);
        call.method = "GET";
        call.body = {};
    }

    CURLcode try_once(http_call const& call, std::string const& origin, std::string const& key, http_reply& reply) {
        std::vector<std::string> lines = headers_.lines_for(origin);
        transfer_.start(call.url, "http,https", options());
        transfer_.set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
        transfer_.set(CURLOPT_ACCEPT_ENCODING, "gzip");
        transfer_.set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
        transfer_.set(CURLOPT_USERAGENT, "penstock");
        transfer_.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        transfer_.set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(options().idle_timeout.count()));
        if (auto const& proxy = options().proxy) transfer_.set(CURLOPT_PROXY, proxy->c_str());
        if (!is_repeatable(call)) {
            // libcurl itself sends a request again if a connection that it has reused dies.
            transfer_.set(CURLOPT_FRESH_CONNECT, 1L);
            transfer_.set(CURLOPT_FORBID_REUSE, 1L);
        }
        if (call.method == "HEAD") {
            // The method's name alone would leave libcurl waiting for the body that the headers announce.
            transfer_.set(CURLOPT_NOBODY, 1L);
        } else if (call.body.size > 0 || call.method != "GET") {
            transfer_.set(CURLOPT_POST, 1L);
            transfer_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size));
            transfer_.upload(call.body);
            std::string const& type = options().content_type.empty() ? call.content_type : options().content_type;
            if (!headers_.has("Content-Type")) lines.push_back(headers_.line("Content-Type", type));
            if (!key.empty()) lines.push_back(headers_.line(options().idempotency_header, key));
        }
        transfer_.set_list(CURLOPT_HTTPHEADER, lines);
        transfer_.on_body([&](std::string_view bytes) {
            auto const announced =
                std::max<curl_off_t>(transfer_.info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0);
            check_response_size(call.name,
                                std::max(reply.bytes->size() + bytes.size(), static_cast<std::uint64_t>(announced)),
                                options().max_response_size);
            reply.bytes->write(bytes);
        });
        CURLcode const code = transfer_.perform(stop_);
        reply.head = {.status = static_cast<int>(transfer_.info<long>(CURLINFO_RESPONSE_CODE)),
                      .url = call.url,
                      .page = call.page};
        for (curl_header* each = nullptr;
             (each = ::curl_easy_nextheader(transfer_.handle(), CURLH_HEADER, -1, each)) != nullptr;)
            reply.head.headers.emplace_back(each->name, each->value);
        return code;
    }

    /// Throws unless the request can be tried again.
    void wait_to_retry(http_call const& call, std::string const& origin, CURLcode code, int status,
                       std::size_t retries) const {
        std::string problem = fmt::format("{}: ", call.name);
        if (origin != target_->origin) problem += fmt::format("at {}, which gets no credentials: ", origin);
        problem +=
            code != CURLE_OK ? transfer_.explain(code) : fmt::format("the server answered with status {}", status);
        if (retries > 0) problem += fmt::format(" (try {})", retries + 1);
        if (!may_pass(code, status) || retries >= options().retries) fail(cause::outside, "{}", problem);
        if (!is_repeatable(call) && code != CURLE_COULDNT_RESOLVE_HOST && code != CURLE_COULDNT_CONNECT)
            fail(cause::outside, "{}; a {} is repeated only with an .idempotency_header", problem, call.method);
        using seconds = std::chrono::duration<double>;
        seconds const asked(transfer_.info<curl_off_t>(CURLINFO_RETRY_AFTER));
        if (asked > options().max_retry_wait)
            fail(cause::outside, "{}; it asks for a wait of {} s, more than the .max_retry_wait", problem,
                 asked.count());
        seconds const backed_off = seconds(options().retry_wait) * std::exp2(std::min<std::size_t>(retries, 60));
        auto const end =
            std::chrono::steady_clock::now() + std::max(asked, std::min<seconds>(backed_off, options().max_retry_wait));
        for (auto now = std::chrono::steady_clock::now(); now < end; now = std::chrono::steady_clock::now()) {
            stop_.check();
            std::this_thread::sleep_for(std::min<seconds>(patience, end - now));
        }
    }

    std::shared_ptr<http_endpoint const> target_;
    request_headers headers_;
    cancellation stop_;
    curl_transfer transfer_;
};

} // namespace penstock::detail
