#pragma once

// ODBC. Including this header anywhere in a program lets `penstock::database` open odbc:, mysql:// and mariadb:// URLs.

#include <penstock/penstock.hpp>

#include <penstock/connectors/sql/odbc/address.hpp>
#include <penstock/connectors/sql/sql.hpp>

#include <string>

namespace penstock {

/// The database at an ODBC connection string, such as "DSN=shop;UID=me;PWD=secret", or at a URL.
inline database odbc(std::string const& connection, database_options const& options = {}) {
    return database(detail::odbc_address(connection, options));
}

namespace detail {

inline bool const odbc_registered = register_driver(sql_driver::odbc, odbc_address);

} // namespace detail
} // namespace penstock

#define PENSTOCK_OFFERS_DATABASES
#include <penstock/job/adapters/offers.hpp>
