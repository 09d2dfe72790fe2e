#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>

#include <curl/curl.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace penstock::detail {

/// Escapes all but the unreserved characters of RFC 3986.
inline std::string percent_encoded(std::string_view text) {
    std::string out;
    for (char const c : text) {
        if (is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~') out += c;
        else out += fmt::format("%{:02X}", c & 0xFF);
    }
    return out;
}

inline std::string percent_decoded(std::string const& text) {
    int size = 0;
    std::unique_ptr<char, void (*)(void*)> const bytes(::curl_easy_unescape(nullptr, text.c_str(), 0, &size),
                                                       &::curl_free);
    if (!bytes) throw std::bad_alloc();
    return {bytes.get(), static_cast<std::size_t>(size)};
}

/// A URL as libcurl understands it. Its errors never show it, since it may hold a secret.
class parsed_url {
public:
    /// `subject` is what an error calls it.
    parsed_url(std::string const& text, std::string_view subject) : handle_(::curl_url(), &::curl_url_cleanup) {
        if (!handle_) throw std::bad_alloc();
        go_to(text, cause::usage, subject);
    }

    /// Becomes `reference`, which may be relative to the present URL.
    void go_to(std::string const& reference, cause why, std::string_view subject) {
        std::string escaped;
        for (char const c : trimmed(reference))
            escaped += c > ' ' && c <= '~' ? std::string(1, c) : percent_encoded({&c, 1});
        CURLUcode const code = ::curl_url_set(handle_.get(), CURLUPART_URL, escaped.c_str(), 0);
        if (code != CURLUE_OK) fail(why, "{} is not a valid URL: {}", subject, ::curl_url_strerror(code));
    }

    /// Empty if it has no such part.
    std::string get(CURLUPart part, unsigned flags = 0) const {
        char* text = nullptr;
        ::curl_url_get(handle_.get(), part, &text, flags);
        std::unique_ptr<char, void (*)(void*)> const release(text, &::curl_free);
        return text != nullptr ? text : "";
    }

    std::string text() const { return get(CURLUPART_URL); }
    std::string scheme() const { return get(CURLUPART_SCHEME); }

    /// Scheme, host and port, in one spelling.
    std::string origin() const {
        std::string host = get(CURLUPART_HOST);
        for (char& c : host) c = to_lower(c);
        std::string const port = get(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
        return fmt::format("{}://{}{}{}", scheme(), host, port.empty() ? "" : ":", port);
    }

    /// Removes any user and password, and puts each in its argument if that is empty.
    void take_login(std::string& user, std::string& password) {
        if (user.empty()) user = get(CURLUPART_USER, CURLU_URLDECODE);
        if (password.empty()) password = get(CURLUPART_PASSWORD, CURLU_URLDECODE);
        drop_login();
    }

    void drop_login() {
        for (CURLUPart const part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_OPTIONS})
            ::curl_url_set(handle_.get(), part, nullptr, 0);
    }

private:
    std::unique_ptr<CURLU, void (*)(CURLU*)> handle_;
};

} // namespace penstock::detail
