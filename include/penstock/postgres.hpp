#pragma once

// PostgreSQL. Including this header anywhere in a program lets `penstock::database` open postgresql:// URLs.

#include <penstock/penstock.hpp>

#include <penstock/connectors/sql/postgres/connection.hpp>
#include <penstock/connectors/sql/sql.hpp>

#include <string>

namespace penstock {

/// The PostgreSQL database at a URL or connection string, as libpq reads it.
inline database postgres(std::string const& url, database_options const& options = {}) {
    return database(detail::postgres_address(url, options));
}

namespace detail {

inline bool const postgres_registered = register_driver(sql_driver::postgres, postgres_address);

} // namespace detail
} // namespace penstock

#define PENSTOCK_OFFERS_DATABASES
#include <penstock/job/adapters/offers.hpp>
