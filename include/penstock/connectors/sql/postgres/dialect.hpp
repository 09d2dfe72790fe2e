#pragma once

#include <penstock/connectors/sql/dialect.hpp>

namespace penstock::detail {

inline constexpr sql_dialect postgres_dialect{
    .types = {"boolean", "smallint", "integer", "bigint", "numeric(20,0)", "real", "double precision", "numeric({},{})",
              "date", "timestamp", "timestamptz", "text", "text", "bytea", "bytea", "json", "text"},
    .longest_name = 63};

} // namespace penstock::detail
