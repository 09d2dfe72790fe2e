#pragma once

#include <penstock/connectors/sql/spool.hpp>
#include <penstock/connectors/sql/transaction.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The statements that bring one sink's rows into one table: `clear`, `start`, any number of `send`, `finish`.
class table_load {
public:
    table_name table;
    write_mode mode;
    bool may_be_empty;
    bool existed = false;     ///< When the run began.
    bool is_follower = false; ///< An earlier sink of the run appends to the same table.
    schema columns;           ///< Of the cells that come, under the table's names for them.
    schema key;
    bool key_is_primary = false;
    row_spool spool;
    /// Runs in the transaction before the table gets its rows.
    std::function<void(sql_connection&, std::string const& table)> prelude;

    table_load(table_name name, write_mode how, bool allow_empty)
        : table(std::move(name)), mode(std::move(how)), may_be_empty(allow_empty) {}

    /// Takes away what the mode does not keep.
    void clear(sql_transaction& work) const {
        if (!existed) return;
        std::string const name = work.dialect().qualified(table);
        if (mode.how() != write_kind::recreate) work.connection().require_transactions(table);
        std::string_view const await_turn = mode.how() != write_kind::append ? work.dialect().await_turn : "";
        if (!await_turn.empty() && !work.connection().finds(await_turn, table))
            fail(cause::outside, "another run has held its lock on the table {} for longer than the .lock_timeout",
                 excerpt(shown(table)));
        if (mode.how() == write_kind::replace) work.connection().run("DELETE FROM " + name);
        if (mode.how() == write_kind::recreate && !work.dialect().ddl_commits)
            work.connection().run("DROP TABLE " + name);
    }

    void start(sql_transaction& work) {
        sql_dialect const& dialect = work.dialect();
        target_ = dialect.qualified(table);
        stage_.clear();
        has_rows_ = false;
        bool const is_new = mode.how() == write_kind::recreate || !(existed || is_follower);
        if (is_new) make_table(work);
        if (prelude) prelude(work.connection(), target_);
        if (!is_new && !mode.key().empty()) make_stage(work);
        loader_ = work.connection().load(stage_.empty() ? target_ : stage_, columns);
    }

    void encode(sql_chunk& chunk, arena& memory, std::uint32_t& current) const {
        loader_->encode(chunk, memory, current);
    }

    void send(sql_chunk const& chunk, std::uint32_t& current) {
        has_rows_ = has_rows_ || !chunk.rows.empty();
        loader_->send(chunk, current);
    }

    void finish(sql_transaction& work) {
        loader_->finish();
        loader_.reset();
        if (!has_rows_ && existed && mode.empties() && !may_be_empty)
            fail(cause::data, "no rows came for the table {}, so it was left as it is; to empty it, set .allow_empty",
                 excerpt(shown(table)));
        if (!stage_.empty()) merge(work);
    }

    /// `start` to `finish`, for the rows in the spool.
    void replay(sql_transaction& work) {
        start(work);
        sql_chunk chunk;
        arena memory;
        std::uint32_t current = no_record;
        spool.replay(chunk.rows, columns.size(), memory, [&] {
            encode(chunk, memory, current);
            send(chunk, current);
        });
        finish(work);
    }

    /// Lets go of the connection.
    void abandon() { loader_.reset(); }

private:
    void make_table(sql_transaction& work) {
        sql_dialect const& dialect = work.dialect();
        bool const is_hidden = dialect.ddl_commits && (mode.empties() || mode.how() == write_kind::create);
        table_name const made = is_hidden ? table_name(table.schema, sql_transaction::scrap_name()) : table;
        target_ = dialect.qualified(made);
        std::string parts = dialect.definitions(columns, key);
        if (key_is_primary) parts += fmt::format(", PRIMARY KEY ({})", dialect.names(key));
        work.create(target_, fmt::format("CREATE TABLE {} ({})", target_, parts), !is_hidden);
        if (is_hidden) work.publish(made, table, existed);
        if (!key.empty() && !key_is_primary) make_index(work);
    }

    void make_index(sql_transaction& work) const {
        sql_dialect const& dialect = work.dialect();
        table_name const index(dialect.indexes_have_schema ? table.schema : "", sql_transaction::scrap_name());
        std::string const on = dialect.indexes_have_schema ? dialect.quoted(table.name) : target_;
        work.create(target_,
                    fmt::format("CREATE INDEX {} ON {} ({})", dialect.qualified(index), on, dialect.names(key)), true);
    }

    void make_stage(sql_transaction& work) {
        sql_dialect const& dialect = work.dialect();
        stage_ = dialect.quoted(std::string(dialect.stage_prefix) + sql_transaction::scrap_name());
        if (dialect.has_temporary_stage) work.connection().run(filled(dialect.make_stage, dialect));
        else work.create(stage_, filled(dialect.make_stage, dialect), false);
    }

    std::string filled(std::string_view pattern, sql_dialect const& dialect) const {
        std::string same;
        std::string set;
        for (column const& each : columns) {
            std::string const name = dialect.quoted(each.name);
            if (position_of(key, each.name) != nowhere) add_to_list(same, fmt::format("t.{0} = s.{0}", name), " AND ");
            else add_to_list(set, fmt::format("{0}{1} = s.{1}", dialect.sets_by_alias ? "t." : "", name));
        }
        return fmt::format(fmt::runtime(pattern), fmt::arg("table", target_), fmt::arg("stage", stage_),
                           fmt::arg("names", dialect.names(columns)), fmt::arg("staged", dialect.names(columns, "s.")),
                           fmt::arg("key", dialect.names(key)), fmt::arg("first", dialect.quoted(key[0].name)),
                           fmt::arg("same", same), fmt::arg("set", set));
    }

    void merge(sql_transaction& work) const {
        sql_dialect const& dialect = work.dialect();
        sql_connection& connection = work.connection();
        if (mode.how() == write_kind::replace_by) {
            connection.run(filled(dialect.remove, dialect));
            return connection.run(filled("INSERT INTO {table} ({names}) SELECT {names} FROM {stage}", dialect));
        }
        if (connection.has_rows(filled("SELECT 1 FROM {stage} GROUP BY {key} HAVING count(*) > 1", dialect)))
            fail(cause::data, "the table {} takes two different keys of these rows for one, as by ignoring case",
                 excerpt(shown(table)));
        if (key.size() < columns.size()) connection.run(filled(dialect.update, dialect));
        connection.run(filled("INSERT INTO {table} ({names}) SELECT {staged} FROM {stage} s "
                              "LEFT JOIN {table} t ON {same} WHERE t.{first} IS NULL",
                              dialect));
    }

    std::string target_;
    std::string stage_;
    std::unique_ptr<sql_loader> loader_;
    bool has_rows_ = false;
};

} // namespace penstock::detail
