#pragma once

#include <penstock/connectors/sql/connection.hpp>
#include <penstock/io/descriptor.hpp>

// unixODBC defines BOOL as a macro, which breaks other libraries' headers.
#pragma push_macro("BOOL")
#include <sql.h>
#include <sqlext.h>
#pragma pop_macro("BOOL")

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// How a database is shown in messages, and what they must not show.
struct odbc_identity {
    std::string name;
    std::vector<std::string> secrets{};
};

/// ODBC takes text and numbers through pointers that are not const, and changes neither.
inline SQLCHAR* odbc_text(std::string const& text) {
    return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str()));
}
inline SQLPOINTER odbc_number(std::uintptr_t number) {
    return reinterpret_cast<SQLPOINTER>(number); // NOLINT(performance-no-int-to-ptr)
}

/// Owns an environment, connection or statement.
class odbc_handle {
public:
    odbc_handle(SQLSMALLINT type, SQLHANDLE parent, odbc_identity const& identity) : type_(type), identity_(identity) {
        if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle_)))
            fail(cause::outside, "{}: ODBC cannot make a handle", identity.name);
    }
    odbc_handle(odbc_handle const&) = delete;
    odbc_handle& operator=(odbc_handle const&) = delete;
    ~odbc_handle() {
        quiet_pipes const guard;
        SQLFreeHandle(type_, handle_);
    }

    SQLHANDLE get() const { return handle_; }
    odbc_identity const& identity() const { return identity_; }

    /// Throws the driver's messages unless `status` is success or "no data", which gives false.
    bool check(SQLRETURN status) const {
        if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) [[likely]]
            return status != SQL_NO_DATA;
        fail_here();
    }

    /// The five-character code of the last call's first message.
    std::string state() const {
        char code[6]{};
        SQLSMALLINT size = 0;
        SQLGetDiagField(type_, handle_, 1, SQL_DIAG_SQLSTATE, code, sizeof code, &size);
        return code;
    }

    [[noreturn]] void fail_here() const {
        std::string messages;
        cause why = cause::outside;
        for (SQLSMALLINT i = 1; i <= 3; ++i) {
            SQLCHAR state[6]{};
            SQLCHAR text[2048]{};
            SQLINTEGER code = 0;
            SQLSMALLINT size = 0;
            if (!SQL_SUCCEEDED(SQLGetDiagRec(type_, handle_, i, state, &code, text, sizeof text - 1, &size))) break;
            if (i == 1) why = cause_of_sql_state(reinterpret_cast<char const*>(state));
            add_to_list(messages, reinterpret_cast<char const*>(text), "; ");
        }
        for (std::string const& secret : identity_.secrets)
            for (std::size_t at = 0; (at = messages.find(secret, at)) != std::string::npos; at += 3)
                messages.replace(at, secret.size(), "***");
        fail(why, "{}: {}", identity_.name, messages.empty() ? "the driver failed without a message" : messages);
    }

private:
    SQLSMALLINT type_;
    SQLHANDLE handle_ = nullptr;
    odbc_identity const& identity_;
};

} // namespace penstock::detail
