#pragma once

#include <penstock/connectors/curl/transfer.hpp>
#include <penstock/connectors/curl/url.hpp>
#include <penstock/connectors/mail/message.hpp>

#include <algorithm>
#include <chrono>
#include <climits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// What a server's replies have said so far.
class smtp_replies {
public:
    std::string refusal;         ///< The first lines of the last reply, if that is one.
    bool awaits_verdict = false; ///< The server has asked for the message, and said nothing since.

    void take(std::string_view line) {
        if (line.starts_with("221")) return; // It answers the goodbye after a failure.
        if (lines_ == 0) refusal.clear();
        if ((line.starts_with('4') || line.starts_with('5')) && lines_ < 4) add_to_list(refusal, excerpt(line), " ");
        lines_ = line.size() > 3 && line[3] == '-' ? lines_ + 1 : 0;
        awaits_verdict = line.starts_with("354");
    }

private:
    std::size_t lines_ = 0; ///< Of a reply that goes on.
};

/// The server that the options name. Making one checks them, and connects to nothing.
class smtp_server {
public:
    explicit smtp_server(mail_options options) : options_(std::move(options)) {
        if (!options_.server.starts_with("smtp://") && !options_.server.starts_with("smtps://"))
            fail(cause::usage, "mail: the .server starts with smtp:// or smtps://");
        parsed_url url(options_.server, "mail: the .server");
        url.take_login(options_.user, options_.password);
        name_ = url.origin();
        options_.server = url.text();
        if (options_.user.empty() != options_.password.empty())
            fail(cause::usage, "{}: a login needs both a .user and a .password", name_);
        if (has_login() && options_.starttls == starttls::never && url.scheme() == "smtp")
            fail(cause::usage, "{}: a password is only sent over TLS, so it cannot go with starttls::never", name_);
    }

    std::string const& name() const { return name_; }

    /// Tries once: after a failure near the end, nobody can tell whether the server has the message.
    void send(mail_message const& message, spooled_bytes const& text, cancellation const& stop) const {
        smtp_replies replies;
        curl_transfer transfer;
        transfer.start(options_.server, "smtp,smtps", options_);
        transfer.set(CURLOPT_PROXY, "");
        transfer.set(CURLOPT_USE_SSL, tls_level());
        transfer.set(CURLOPT_SERVER_RESPONSE_TIMEOUT, reply_seconds());
        if (has_login()) {
            transfer.set(CURLOPT_USERNAME, options_.user.c_str());
            transfer.set(CURLOPT_PASSWORD, options_.password.c_str());
        }
        transfer.set(CURLOPT_MAIL_FROM, message.sender().c_str());
        transfer.set_list(CURLOPT_MAIL_RCPT, message.recipients());
        transfer.set(CURLOPT_UPLOAD, 1L);
        transfer.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(text.size));
        transfer.upload(text);
        transfer.on_line([&](std::string_view line) { replies.take(trimmed(line)); });
        CURLcode const code = transfer.perform(stop);
        if (code == CURLE_OK) return;
        std::string problem = fmt::format("{}: {}", name_, transfer.explain(code));
        // A reply to a login may repeat it.
        if (!replies.refusal.empty() && code != CURLE_LOGIN_DENIED) problem += "; the server said " + replies.refusal;
        if (replies.awaits_verdict &&
            std::cmp_greater_equal(transfer.info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T), text.size))
            problem += "; all of the message was sent, so it may have arrived";
        throw error(cause::outside, problem);
    }

private:
    bool has_login() const { return !options_.user.empty(); }

    /// Left to itself, libcurl waits two minutes or less for a reply, where RFC 5321 gives a server up to ten.
    long reply_seconds() const {
        constexpr long most = INT_MAX / 1000;
        long const seconds = std::chrono::ceil<std::chrono::seconds>(options_.timeout).count();
        return seconds > 0 ? std::min(seconds, most) : most;
    }

    long tls_level() const {
        if (has_login() || options_.starttls == starttls::required) return CURLUSESSL_ALL;
        return options_.starttls == starttls::never ? CURLUSESSL_NONE : CURLUSESSL_TRY;
    }

    mail_options options_;
    std::string name_;
};

} // namespace penstock::detail
