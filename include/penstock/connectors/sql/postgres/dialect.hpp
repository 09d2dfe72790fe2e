#pragma once

#include <penstock/connectors/sql/dialect.hpp>

namespace penstock::detail {

inline constexpr sql_dialect postgres_dialect{
    .types = {"boolean", "smallint", "integer", "bigint", "numeric(20,0)", "real", "double precision", "numeric({},{})",
              "date", "timestamp", "timestamptz", "text", "text", "bytea", "bytea", "json", "text"},
    .longest_name = 63,
    // An advisory lock needs no privilege and holds up no other program. Its first key spells "pens".
    .await_turn = "SELECT 1 FROM pg_advisory_xact_lock(1885695603, "
                  "to_regclass(concat_ws('.', quote_ident(NULLIF(?, '')), quote_ident(?)))::oid::int)"};

} // namespace penstock::detail
