#pragma once

#include "support/python_peer.hpp"

#include <penstock/http.hpp>

namespace test::web {

using namespace std::chrono_literals;
using number = row<field<"n", int64_t>>;

struct servers {
    python_peer peer{"connectors/http/web_server.py"};
    string home = peer.ask({"start", "home"});
    string other = peer.ask({"start", "other"});

    servers() { ::setenv("no_proxy", "*", 1); }
};

inline servers const& mock() {
    static servers const started;
    return started;
}

/// Sets what the servers answer, in turn, and forgets earlier requests.
inline void play(vector<string> replies) {
    replies.insert(replies.begin(), "play");
    mock().peer.ask(replies);
}

inline string seen(vector<string> headers = {}) {
    headers.insert(headers.begin(), "seen");
    return mock().peer.ask(headers);
}

inline string reply(int status, string const& header = "", string const& body = "") {
    return fmt::format("HTTP/1.1 {} X\r\n{}{}Content-Length: {}\r\n\r\n{}", status, header,
                       header.empty() ? "" : "\r\n", body.size(), body);
}
inline string ok(string const& body, string const& header = "") { return reply(200, header, body); }

/// A place on the home server, with short waits.
inline ps::http at(string const& path, ps::http_options options = {}) {
    options.retry_wait = 1ms;
    return ps::http(path.starts_with('/') ? mock().home + path : path, std::move(options));
}

/// A message with the servers' names for their addresses.
inline string tidied(string text) {
    for (auto const& [address, name] : {std::pair{mock().home, "home"}, std::pair{mock().other, "other"}})
        for (std::size_t found = 0; (found = text.find(address)) != string::npos;)
            text.replace(found, address.size(), name);
    return text;
}

/// The numbers that a pipeline gives, as in "1 2 3", or else its error.
inline string outcome(ps::pipeline<number> const& rows, ps::run_options const& options = {}) {
    string text;
    string const problem = error_of([&] {
        for (number const& each : rows.rows(options))
            ps::detail::add_to_list(text, std::to_string(each[col<"n">]), " ");
    });
    return problem == "no error" ? text : tidied(problem);
}

inline string read_csv(ps::http const& from) { return outcome(ps::extract<number>(ps::csv(from))); }

} // namespace test::web
