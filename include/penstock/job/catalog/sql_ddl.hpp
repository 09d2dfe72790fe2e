#pragma once

#include <penstock/connectors/sql/odbc/dialects.hpp>
#include <penstock/job/type_name.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace penstock {

/// Whose SQL a statement is written in.
enum class sql_product : std::uint8_t { postgres, sqlite, mariadb, mysql, sql_server, oracle, standard };

/// The CREATE TABLE statement for `columns`, with the types that a sink gives a new table in that product.
inline std::string sql_ddl(schema const& columns, table_name const& table, sql_product product) {
    using namespace detail;
    constexpr std::array dialects = {&postgres_dialect,   &sqlite_dialect, &mariadb_dialect, &mysql_dialect,
                                     &sql_server_dialect, &oracle_dialect, &standard_dialect};
    sql_dialect const& dialect = *dialects.at(static_cast<std::size_t>(product));
    require_declared(columns, "SQL DDL");
    return fmt::format("CREATE TABLE {} (\n    {}\n);", dialect.qualified(table),
                       dialect.definitions(columns, {}, ",\n    "));
}

} // namespace penstock
