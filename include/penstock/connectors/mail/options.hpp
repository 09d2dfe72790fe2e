#pragma once

#include <penstock/connectors/curl/computed_text.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace penstock {

/// When an "smtp://" connection changes to TLS. The server's certificate is always verified.
enum class starttls : std::uint8_t {
    automatic, ///< Required if there is a login; otherwise used if the server offers it.
    required,
    never, ///< For a local relay. It cannot go with a login.
};

/// An address is "ann@example.com" or "Ann Lee <ann@example.com>".
struct mail_options {
    std::vector<std::string> bcc{};
    std::string ca_file{}; ///< Certificates to trust in place of the system's.
    std::vector<std::string> cc{};
    std::chrono::milliseconds connect_timeout = std::chrono::seconds(30);
    std::string eml{};                ///< A file to save the message in, with or without a server.
    std::vector<std::string> files{}; ///< Paths or globs to attach as they are when the run ends.
    std::string from{};
    computed_text html{}; ///< The body as markup. With `text` too, the reader's program shows one of them.
    std::string password{};
    std::vector<std::string> reply_to{};
    std::string server{}; ///< "smtp://host:587" or, for TLS from the start, "smtps://host:465".
    penstock::starttls starttls = penstock::starttls::automatic;
    computed_text subject{};
    computed_text text{};
    std::chrono::milliseconds timeout = std::chrono::minutes(10); ///< For the whole delivery; 0 for none.
    std::vector<std::string> to{};
    std::string user{};
};

} // namespace penstock
