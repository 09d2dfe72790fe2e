#pragma once

#include <penstock/connectors/sql/connection.hpp>
#include <penstock/connectors/sql/sqlite/dialect.hpp>

#include <sqlite3.h>

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One prepared statement.
class sqlite_statement {
public:
    /// `name` is the database's, and outlives the statement.
    sqlite_statement(sqlite3* database, std::string const& text, std::string const& name)
        : database_(database), name_(&name) {
        char const* rest = text.c_str();
        statement_ = compile(rest);
        if (!statement_ || compile(rest)) fail(cause::usage, "{}: {} is not one statement", name, excerpt(text));
    }

    sqlite3_stmt* get() const { return statement_.get(); }

    /// Binds values that are in their stored form and outlive the statement's next run.
    void bind(std::span<cell const> values) const {
        int at = 0;
        for (cell const& each : values)
            if (bind(++at, each) != SQLITE_OK) [[unlikely]]
                fail_here();
    }

    void bind_parameters(std::span<cell const> values) {
        require_parameters(*name_, static_cast<std::size_t>(sqlite3_bind_parameter_count(get())), values.size());
        std::vector<cell> stored(values.size());
        std::ranges::transform(values, stored.begin(), [&](cell const& each) { return stored_in_sqlite(each, text_); });
        bind(stored);
    }

    /// Runs a statement that gives no rows, and returns its status.
    int run(std::span<cell const> values) const {
        bind(values);
        int const status = sqlite3_step(get());
        sqlite3_reset(get());
        return status;
    }

    /// Whether there is another row.
    bool step() const {
        int const status = sqlite3_step(get());
        if (status != SQLITE_ROW && status != SQLITE_DONE) [[unlikely]]
            fail_here();
        return status == SQLITE_ROW;
    }

    [[noreturn]] void fail_here() const {
        int const code = sqlite3_errcode(database_) & 0xFF;
        // The only other cause of an interrupt is a run that has stopped, and that shows no error.
        if (code == SQLITE_INTERRUPT) fail(cause::outside, "{}: {}", *name_, sqlite3_errstr(SQLITE_BUSY));
        bool const is_data = code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG;
        fail(is_data                ? cause::data
             : code == SQLITE_ERROR ? cause::usage
                                    : cause::outside,
             "{}: {}", *name_, sqlite3_errmsg(database_));
    }

private:
    struct release {
        void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
    };
    using handle = std::unique_ptr<sqlite3_stmt, release>;

    handle compile(char const*& text) const {
        sqlite3_stmt* made = nullptr;
        if (sqlite3_prepare_v2(database_, text, -1, &made, &text) != SQLITE_OK) fail_here();
        return handle(made);
    }

    int bind(int at, cell const& value) const {
        // A null pointer would bind null in place of empty text.
        auto const start = [&] { return value.size == 0 ? "" : value.characters; };
        switch (value.type) {
        case kind::integer: return sqlite3_bind_int64(get(), at, value.integer);
        case kind::real: return sqlite3_bind_double(get(), at, value.real);
        case kind::text: return sqlite3_bind_text64(get(), at, start(), value.size, SQLITE_STATIC, SQLITE_UTF8);
        case kind::bytes: return sqlite3_bind_blob64(get(), at, start(), value.size, SQLITE_STATIC);
        default: return sqlite3_bind_null(get(), at);
        }
    }

    sqlite3* database_;
    std::string const* name_;
    arena text_;
    handle statement_;
};

inline cell sqlite_cell(sqlite3_value* value, arena& memory) {
    int const type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) return cell::of(kind::integer, sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT) return cell::of_real(sqlite3_value_double(value));
    if (type == SQLITE_NULL) return {};
    void const* const start = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    auto const size = static_cast<std::size_t>(sqlite3_value_bytes(value));
    if (start == nullptr && (size > 0 || type == SQLITE_TEXT)) throw std::bad_alloc();
    return cell::of_text(memory.copy({static_cast<char const*>(start), size}),
                         type == SQLITE_TEXT ? kind::text : kind::bytes);
}

class sqlite_rows final : public sql_rows {
public:
    explicit sqlite_rows(sqlite_statement statement) : statement_(std::move(statement)) {}

    std::size_t fetch(sql_chunk& into, arena& memory, std::size_t most, std::size_t size) override {
        int const width = sqlite3_column_count(statement_.get());
        into.rows.reset(static_cast<std::size_t>(width));
        for (std::size_t taken = 0; !ended_ && taken < size && into.rows.size() < most;) {
            ended_ = !statement_.step();
            if (ended_) break;
            cell* const cells = into.rows.add();
            for (int i = 0; i < width; ++i) {
                cells[i] = sqlite_cell(sqlite3_column_value(statement_.get(), i), memory);
                taken += sizeof(cell) + cells[i].size;
            }
        }
        return into.rows.size();
    }

private:
    sqlite_statement statement_;
    bool ended_ = false;
};

/// Inserts many rows with each run of a statement, which spares most of the cost of starting one. OR FAIL keeps
/// count of the rows before a faulty one. It would also override the choices in a table's triggers, so a table
/// with triggers gets plain inserts of one row.
class sqlite_loader final : public sql_loader {
public:
    sqlite_loader(sqlite3* database, std::string const& table, schema const& columns, bool has_triggers,
                  std::string const& name)
        : database_(database), group_(has_triggers ? 1 : std::clamp<std::size_t>(500 / columns.size(), 1, 50)),
          one_(database, insert_statement(sqlite_dialect, has_triggers ? "INSERT" : or_fail, table, columns, 1), name),
          many_(database, insert_statement(sqlite_dialect, or_fail, table, columns, group_), name) {}

    void encode(sql_chunk& chunk, arena& memory, std::uint32_t& /*current*/) const override {
        for (cell& each : chunk.rows.cells) each = stored_in_sqlite(each, memory);
    }

    void send(sql_chunk const& chunk, std::uint32_t& current) override {
        batch const& rows = chunk.rows;
        std::size_t row = 0;
        for (; group_ > 1 && rows.size() - row >= group_; row += group_) {
            int const status = many_.run({rows[row], group_ * rows.width});
            if (status == SQLITE_DONE) continue;
            if (status != SQLITE_CONSTRAINT) many_.fail_here();
            // The rest go one by one, to find the row that is at fault.
            row += static_cast<std::size_t>(sqlite3_changes(database_));
            break;
        }
        for (; row < rows.size(); ++row) {
            int const status = one_.run({rows[row], rows.width});
            if (status == SQLITE_CONSTRAINT) current = rows.records[row];
            if (status != SQLITE_DONE) one_.fail_here();
        }
    }

private:
    static constexpr char const* or_fail = "INSERT OR FAIL";

    sqlite3* database_;
    std::size_t group_;
    sqlite_statement one_;
    sqlite_statement many_;
};

} // namespace penstock::detail
