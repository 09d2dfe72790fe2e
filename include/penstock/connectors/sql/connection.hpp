#pragma once

#include <penstock/connectors/sql/dialect.hpp>
#include <penstock/connectors/sql/options.hpp>
#include <penstock/engine/batch.hpp>
#include <penstock/io/byte_stream.hpp>
#include <penstock/value/read_number.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// What a driver provides. All else is written once, on top of this.
namespace penstock::detail {

/// A column of a table or a result. Its type is `any` if the database does not say.
struct sql_field {
    column type;
    bool is_wide = false;  ///< A decimal that may have more digits than a cell holds.
    int second_digits = 6; ///< Of a time's fraction.
};

inline sql_field exact_field(std::string name, int precision, int scale) {
    bool const fits = scale >= 0 && scale <= 18;
    return {{.name = std::move(name),
             .type = fits ? kind::decimal : kind::any,
             .nullable = true,
             .scale = fits ? scale : 0},
            precision > 19};
}

/// A database's exact number as a decimal with the digits that it shows, or as its text if no decimal holds it.
inline cell exact_cell(std::string_view text) {
    std::size_t const point = text.find('.');
    std::size_t const scale = point == std::string_view::npos ? 0 : text.size() - point - 1;
    int128 units = 0;
    std::string why;
    if (scale > 18 || text.empty() || !is_digit(text.back()) ||
        !read_scaled(text, static_cast<int>(scale), false, units, why) || units != static_cast<std::int64_t>(units))
        return cell::of_text(text);
    return cell::of(kind::decimal, static_cast<std::int64_t>(units), static_cast<std::uint32_t>(scale));
}

/// Some rows of a result, as cells or as bytes that `unpack` turns into cells.
struct sql_chunk {
    batch rows;
    buffer<char> bytes;
};

/// A result that is being read.
class sql_rows {
public:
    virtual ~sql_rows() = default;
    /// Takes the next rows until it has `most` or about `size` bytes, and returns how many. It is not called
    /// again after it has returned 0.
    virtual std::size_t fetch(sql_chunk& into, arena& memory, std::size_t most, std::size_t size) = 0;
    /// Any number of threads at once.
    virtual void unpack(sql_chunk& /*chunk*/, arena& /*memory*/) const {}
};

/// Adds rows to one table. Their cells are flat. When it throws for one row, `current` is that row's record.
class sql_loader {
public:
    virtual ~sql_loader() = default;
    /// May change `chunk.rows`, or fill `chunk.bytes`. Any number of threads at once.
    virtual void encode(sql_chunk& chunk, arena& memory, std::uint32_t& current) const = 0;
    virtual void send(sql_chunk const& chunk, std::uint32_t& current) = 0;
    virtual void finish() {}
};

enum class sql_access : std::uint8_t { read, write };

/// One connection, for one thread at a time. Closing it rolls back. Parameters stand in statements as `?`.
class sql_connection {
public:
    virtual ~sql_connection() = default;
    virtual sql_dialect const& dialect() const = 0;

    /// From now on, a statement that runs or waits for a lock gives up once `stop` is requested.
    virtual void follow(cancellation const& stop) = 0;

    virtual void execute(std::string const& statement, std::span<cell const> parameters) = 0;
    /// The columns that a query gives.
    virtual std::vector<sql_field> describe(std::string const& query, std::span<cell const> parameters) = 0;
    virtual std::unique_ptr<sql_rows> open(std::string const& query, std::span<cell const> parameters) = 0;
    virtual bool has_table(table_name const& table) = 0;
    /// Throws unless a change to the table can be rolled back.
    virtual void require_transactions(table_name const& /*table*/) {}
    /// `table` is quoted already, and `columns` have the kinds of the cells that will come.
    virtual std::unique_ptr<sql_loader> load(std::string const& table, schema const& columns) = 0;

    virtual void begin() = 0;
    /// Makes the checks that would otherwise wait for `commit`.
    virtual void prepare() {}
    virtual void commit() = 0;

    void run(std::string const& statement) { execute(statement, {}); }

    std::vector<sql_field> fields_of(table_name const& table) {
        return describe("SELECT * FROM " + dialect().qualified(table) + " WHERE 0 = 1", {});
    }

    /// All rows of a short result. Their text lasts as long as `memory`.
    batch all_rows(std::string const& query, std::span<cell const> parameters, arena& memory) {
        auto const result = open(query, parameters);
        auto const chunk = std::make_shared<sql_chunk>();
        memory.hold(chunk);
        if (result->fetch(*chunk, memory, nowhere, nowhere) > 0) result->unpack(*chunk, memory);
        return std::move(chunk->rows);
    }

    bool has_rows(std::string const& query, std::span<cell const> parameters = {}) {
        arena memory;
        return !all_rows(query, parameters, memory).empty();
    }

    /// For a query whose parameters are a schema, which may be empty, and a table's name.
    bool finds(std::string_view query, table_name const& table) {
        cell const names[] = {cell::of_text(table.schema), cell::of_text(table.name)};
        return has_rows(std::string(query), names);
    }
};

/// Who has to act on an error with the standard five-character code `state`.
inline cause cause_of_sql_state(std::string_view state) {
    if (state.starts_with("22") || state.starts_with("23")) return cause::data;
    return state.starts_with("42") ? cause::usage : cause::outside;
}

[[noreturn]] inline void fail_unknown_commit(std::string_view database) {
    fail(cause::outside, "{}: the connection was lost during the commit, which may or may not have happened", database);
}

inline void require_parameters(std::string_view database, std::size_t wanted, std::size_t given) {
    if (wanted != given)
        fail(cause::usage, "{}: the statement takes {} parameters, but was given {}", database, wanted, given);
}

inline std::vector<std::string> names_of(std::vector<sql_field> const& fields) {
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(), [](sql_field const& each) { return each.type.name; });
    return names;
}

/// "INSERT INTO table (a, b) VALUES (?, ?)", for `count` rows.
inline std::string insert_statement(sql_dialect const& dialect, std::string_view verb, std::string_view table,
                                    schema const& columns, std::size_t count) {
    std::string marks;
    for (std::size_t i = 0; i < columns.size(); ++i) add_to_list(marks, "?");
    std::string rows;
    for (std::size_t i = 0; i < count; ++i) add_to_list(rows, '(' + marks + ')');
    return fmt::format("{} INTO {} ({}) VALUES {}", verb, table, dialect.names(columns), rows);
}

} // namespace penstock::detail
