#pragma once

#include <penstock/connectors/sql/connection.hpp>
#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/value/ascii.hpp>

#include <libpq-fe.h>
#include <poll.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

struct postgres_release {
    void operator()(PGconn* connection) const { PQfinish(connection); }
    void operator()(PGresult* result) const { PQclear(result); }
    void operator()(PQconninfoOption* settings) const { PQconninfoFree(settings); }
    void operator()(char* memory) const { PQfreemem(memory); }
};
using postgres_result = std::unique_ptr<PGresult, postgres_release>;

/// A libpq connection, all of whose results are checked.
class postgres_link {
public:
    postgres_link(std::string const& url, std::string name) : name_(std::move(name)) {
        // The URL overrides what comes before it here, and is overridden by what follows.
        char const* const keys[] = {"connect_timeout", "dbname", "client_encoding", "fallback_application_name",
                                    nullptr};
        char const* const values[] = {"30", url.c_str(), "UTF8", "penstock", nullptr};
        connection_.reset(PQconnectdbParams(keys, values, 1));
        if (PQstatus(get()) != CONNECTION_OK) fail_with(nullptr);
        PQsetNoticeProcessor(get(), [](void*, char const*) {}, nullptr);
    }

    PGconn* get() const { return connection_.get(); }
    std::string const& name() const { return name_; }

    postgres_result checked(PGresult* result) const {
        postgres_result owned(result);
        ExecStatusType const status = PQresultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) fail_with(result);
        return owned;
    }

    /// Checks what is left of a command's results; until then, the connection takes no other command.
    void drain() const {
        while (PGresult* const result = PQgetResult(get())) checked(result);
    }

    /// Waits a moment for more input. Throws if the run no longer wants it.
    void await(cancellation const& stop) const {
        stop.check();
        pollfd wanted{PQsocket(get()), POLLIN, 0};
        uninterrupted([&] { return ::poll(&wanted, 1, 100); });
        if (PQconsumeInput(get()) == 0) fail_with(nullptr);
    }

    [[noreturn]] void fail_with(PGresult const* result) const {
        std::string message;
        for (char const part : {PG_DIAG_MESSAGE_PRIMARY, PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT})
            if (char const* const text = PQresultErrorField(result, part)) add_to_list(message, text, "; ");
        char const* const code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        fail(cause_of_sql_state(code != nullptr ? code : ""), "{}: {}", name_,
             message.empty() ? trimmed(PQerrorMessage(get())) : message);
    }

private:
    std::string name_;
    std::unique_ptr<PGconn, postgres_release> connection_;
};

} // namespace penstock::detail
