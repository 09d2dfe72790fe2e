#pragma once

#include <penstock/connectors/sql/postgres/dialect.hpp>
#include <penstock/connectors/sql/sqlite/dialect.hpp>

#include <string_view>

namespace penstock::detail {

/// MySQL's types. Text compares byte for byte. It has no type with a time zone, so an instant is text.
constexpr sql_dialect mysql_dialect_with(std::string_view text, std::string_view key_text) {
    return {.types = {"BOOLEAN", "SMALLINT", "INT", "BIGINT", "BIGINT UNSIGNED", "DOUBLE", "DOUBLE", "DECIMAL({},{})",
                      "DATE", "DATETIME(6)", "VARCHAR(32)", text, key_text, "LONGBLOB", "VARBINARY(255)", text, text},
            .quote = '`',
            .ddl_commits = true,
            .has_infinity = false,
            .sets_by_alias = true,
            // The server indexes a derived table that it cannot merge, so the table's own key needs no index.
            .update =
                "UPDATE {table} AS t JOIN (SELECT * FROM {stage} LIMIT 9223372036854775807) AS s ON {same} SET {set}",
            .remove = "DELETE t FROM {table} AS t JOIN (SELECT DISTINCT {key} FROM {stage}) AS s ON {same}",
            .rename = "RENAME TABLE {0} TO {1}",
            .swap = "RENAME TABLE {0} TO {1}, {2} TO {0}",
            .await_turn = "SELECT 1 FROM DUAL WHERE GET_LOCK(MD5(CONCAT(COALESCE(NULLIF(?, ''), DATABASE()), '.', ?)), "
                          "@@lock_wait_timeout) = 1"};
}

inline constexpr sql_dialect mariadb_dialect =
    mysql_dialect_with("LONGTEXT COLLATE utf8mb4_nopad_bin", "VARCHAR(255) COLLATE utf8mb4_nopad_bin");
inline constexpr sql_dialect mysql_dialect =
    mysql_dialect_with("LONGTEXT COLLATE utf8mb4_0900_bin", "VARCHAR(255) COLLATE utf8mb4_0900_bin");

inline constexpr sql_dialect sql_server_dialect{
    .types = {"BIT", "SMALLINT", "INT", "BIGINT", "DECIMAL(20,0)", "REAL", "FLOAT", "DECIMAL({},{})", "DATE",
              "DATETIME2(6)", "DATETIMEOFFSET(6)", "NVARCHAR(MAX)", "NVARCHAR(255) COLLATE Latin1_General_BIN2",
              "VARBINARY(MAX)", "VARBINARY(255)", "NVARCHAR(MAX)", "NVARCHAR(MAX)"},
    .has_infinity = false,
    .stage_prefix = "#",
    .make_stage = "SELECT {names} INTO {stage} FROM {table} WHERE 0 = 1",
    .update = "UPDATE t SET {set} FROM {table} AS t JOIN {stage} AS s ON {same}",
    .remove = "DELETE t FROM {table} AS t JOIN {stage} AS s ON {same}"};

/// For a database that is not known by name: the standard's SQL, and no trust in transactional DDL.
constexpr sql_dialect standard_dialect_with(sql_types types) {
    return {.types = types,
            .ddl_commits = true,
            .has_temporary_stage = false,
            .make_stage = "CREATE TABLE {stage} AS SELECT {names} FROM {table} WHERE 0 = 1",
            .update = "MERGE INTO {table} t USING {stage} s ON ({same}) WHEN MATCHED THEN UPDATE SET {set}"};
}

inline constexpr sql_dialect oracle_dialect =
    standard_dialect_with({"NUMBER(1)", "NUMBER(5)", "NUMBER(10)", "NUMBER(19)", "NUMBER(20)", "BINARY_FLOAT",
                           "BINARY_DOUBLE", "NUMBER({},{})", "DATE", "TIMESTAMP(6)", "VARCHAR2(32)", "VARCHAR2(4000)",
                           "VARCHAR2(255 CHAR)", "BLOB", "RAW(255)", "CLOB", "VARCHAR2(4000)"});
inline constexpr sql_dialect standard_dialect =
    standard_dialect_with({"SMALLINT", "SMALLINT", "INTEGER", "BIGINT", "DECIMAL(20,0)", "REAL", "DOUBLE PRECISION",
                           "DECIMAL({},{})", "DATE", "TIMESTAMP(6)", "VARCHAR(32)", "VARCHAR(4000)", "VARCHAR(255)",
                           "BLOB", "VARBINARY(255)", "CLOB", "VARCHAR(4000)"});

/// What the ODBC driver needs to know of one product. In `settings`, {0} is the lock timeout in milliseconds and
/// {1} in seconds. `find_table` and `find_plain_table` take a schema, which may be empty, and a name.
struct odbc_product {
    std::string_view name;
    sql_dialect const* dialect;
    std::string_view settings{};
    std::string_view find_table{};
    std::string_view find_plain_table{}; ///< Gives a row if the table has no transactions.
    /// The key that, set to 1 in the connection string, keeps the driver from holding a whole result.
    std::string_view streaming_key{};
};

/// Only MariaDB runs what is in the /*M! comment, which allows hash joins.
constexpr odbc_product mysql_product(std::string_view name, sql_dialect const* dialect) {
    return {name,
            dialect,
            "SET time_zone = '+00:00', lock_wait_timeout = {1}, innodb_lock_wait_timeout = {1}, "
            "sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO') /*M! , join_cache_level = 4 */",
            "SELECT 1 FROM information_schema.tables WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) "
            "AND table_name = ?",
            "SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine) WHERE "
            "table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND transactions = 'NO'",
            "NO_CACHE"};
}

/// By the names that drivers give as SQL_DBMS_NAME. The last stands for all others.
inline constexpr odbc_product odbc_products[] = {
    mysql_product("MariaDB", &mariadb_dialect),
    mysql_product("MySQL", &mysql_dialect),
    {"SQLite", &sqlite_dialect, "PRAGMA foreign_keys = ON",
     "SELECT 1 FROM pragma_table_list WHERE schema = COALESCE(NULLIF(?, ''), 'main') AND name = ? COLLATE NOCASE", "",
     "StepAPI"},
    {"PostgreSQL", &postgres_dialect, "SET lock_timeout = {0}",
     "SELECT 1 WHERE to_regclass(concat_ws('.', quote_ident(NULLIF(?, '')), quote_ident(?))) IS NOT NULL", "",
     "UseDeclareFetch"},
    {"Microsoft SQL Server", &sql_server_dialect, "SET LOCK_TIMEOUT {0}",
     "SELECT 1 WHERE OBJECT_ID(COALESCE(QUOTENAME(NULLIF(?, '')) + '.', '') + QUOTENAME(?)) IS NOT NULL"},
    {"Oracle", &oracle_dialect,
     "ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' "
     "NLS_NUMERIC_CHARACTERS = '.,'",
     "SELECT 1 FROM all_objects WHERE owner = COALESCE(?, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')) "
     "AND object_name = ? AND object_type IN ('TABLE', 'VIEW')"},
    {"", &standard_dialect, "",
     "SELECT 1 FROM information_schema.tables WHERE table_schema = COALESCE(NULLIF(?, ''), CURRENT_SCHEMA) "
     "AND table_name = ?"}};

} // namespace penstock::detail
