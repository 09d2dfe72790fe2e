#pragma once

#include <penstock/connectors/curl/transfer.hpp>
#include <penstock/connectors/curl/url.hpp>
#include <penstock/connectors/mail/message.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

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
        std::string refusal;
        curl_transfer transfer;
        transfer.start(options_.server, "smtp,smtps", options_);
        transfer.set(CURLOPT_PROXY, "");
        transfer.set(CURLOPT_USE_SSL, tls_level());
        if (has_login()) {
            transfer.set(CURLOPT_USERNAME, options_.user.c_str());
            transfer.set(CURLOPT_PASSWORD, options_.password.c_str());
        }
        transfer.set(CURLOPT_MAIL_FROM, message.sender().c_str());
        transfer.set_list(CURLOPT_MAIL_RCPT, message.recipients());
        transfer.set(CURLOPT_UPLOAD, 1L);
        transfer.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(text.size));
        transfer.upload(text);
        transfer.on_line([&](std::string_view line) {
            if (line.starts_with('4') || line.starts_with('5')) refusal = trimmed(line);
        });
        CURLcode const code = transfer.perform(stop);
        if (code == CURLE_OK) return;
        // A reply to a login may repeat it.
        bool const quotes = !refusal.empty() && code != CURLE_LOGIN_DENIED;
        fail(cause::outside, "{}: {}{}", name_, transfer.explain(code),
             quotes ? "; the server said " + excerpt(refusal) : "");
    }

private:
    bool has_login() const { return !options_.user.empty(); }

    long tls_level() const {
        if (has_login() || options_.starttls == starttls::required) return CURLUSESSL_ALL;
        return options_.starttls == starttls::never ? CURLUSESSL_NONE : CURLUSESSL_TRY;
    }

    mail_options options_;
    std::string name_;
};

} // namespace penstock::detail
