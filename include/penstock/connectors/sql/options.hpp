#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/value/conversion_options.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// The library through which a database is reached.
enum class sql_driver : std::uint8_t { from_url, sqlite, postgres, odbc };

/// How to reach a database.
struct database_options {
    sql_driver driver = sql_driver::from_url;
    std::chrono::milliseconds lock_timeout = std::chrono::minutes(1); ///< How long to wait for another's lock.
    std::string odbc_driver{}; ///< The driver's name in odbcinst.ini, for a URL that goes through ODBC.
};

/// How to read or write a table, or to read a query.
struct sql_options {
    bool allow_empty = false;                 ///< Lets `replace` and `recreate` empty a table when no rows come.
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source or sink.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{};
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::vector<std::string> null_tokens{};
    std::vector<std::string> only{}; ///< The columns to write, if not all.
    std::string timezone{};
};

/// A table's name, alone or after that of its schema: `"sales"` or `{"shop", "sales"}`. A dot is part of a name.
struct table_name {
    std::string schema;
    std::string name;

    table_name(char const* table) : name(table) {}
    table_name(std::string table) : name(std::move(table)) {}
    table_name(std::string in_schema, std::string table) : schema(std::move(in_schema)), name(std::move(table)) {}

    friend bool operator==(table_name const&, table_name const&) = default;
};

namespace detail {

enum class write_kind : std::uint8_t { create, append, replace, recreate, upsert, replace_by };

inline std::string shown(table_name const& table) {
    return table.schema.empty() ? table.name : table.schema + '.' + table.name;
}

} // namespace detail

/// What a sink does with the rows that a table already has. Every mode creates a table that is missing.
class write_mode {
public:
    write_mode(detail::write_kind how, std::vector<std::string> key = {}) : how_(how), key_(std::move(key)) {}

    detail::write_kind how() const { return how_; }
    std::vector<std::string> const& key() const { return key_; }
    bool empties() const { return how_ == detail::write_kind::replace || how_ == detail::write_kind::recreate; }

private:
    detail::write_kind how_;
    std::vector<std::string> key_;
};

/// Makes a new table; it is an error if there is one. This is the default.
inline constexpr auto create = detail::write_kind::create;
/// Adds rows. This is the default for rejects.
inline constexpr auto append = detail::write_kind::append;
/// Swaps the rows, and keeps the table with its indexes, grants and views.
inline constexpr auto replace = detail::write_kind::replace;
/// Drops the table and makes it anew.
inline constexpr auto recreate = detail::write_kind::recreate;

/// Updates the rows that have the same key and adds the others. A null or repeated key makes a bad row.
template <std::convertible_to<std::string>... More>
write_mode upsert(std::string key, More const&... more) {
    return {detail::write_kind::upsert, {std::move(key), std::string(more)...}};
}

/// Swaps all rows of each key that comes, such as the lines of an order. A null key makes a bad row.
template <std::convertible_to<std::string>... More>
write_mode replace_by(std::string key, More const&... more) {
    return {detail::write_kind::replace_by, {std::move(key), std::string(more)...}};
}

} // namespace penstock
