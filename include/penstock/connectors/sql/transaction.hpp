#pragma once

#include <penstock/connectors/sql/address.hpp>

#include <memory>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One open transaction on a database. Destroying it before `commit` rolls back. Where DDL would commit it,
/// tables are made over a second connection, and get their real names after the commit.
class sql_transaction {
public:
    sql_transaction(std::shared_ptr<sql_address const> address, cancellation const& stop)
        : address_(std::move(address)), stop_(stop), connection_(address_->connect(sql_access::write, stop)) {
        connection_->begin();
    }
    sql_transaction(sql_transaction const&) = delete;
    sql_transaction& operator=(sql_transaction const&) = delete;
    ~sql_transaction() {
        connection_.reset();
        for (std::string const& table : leftovers_) {
            try {
                // A table under its real name may by now have rows from someone else.
                if (!kept_.contains(table) || !side_->has_rows("SELECT 1 FROM " + table + " HAVING count(*) > 0"))
                    side_->run("DROP TABLE " + table);
            } catch (...) { // NOLINT(bugprone-empty-catch): the run's outcome is settled, and the table is scrap
            }
        }
    }

    sql_connection& connection() const { return *connection_; }
    sql_dialect const& dialect() const { return connection_->dialect(); }

    /// A name that no table has.
    static std::string scrap_name() {
        std::random_device source;
        return fmt::format("penstock_{:08x}{:08x}", source(), source());
    }

    /// Runs the statement that makes `table`, which stays after the commit only if it is to be `kept`.
    void create(std::string const& table, std::string const& statement, bool kept) {
        if (!dialect().ddl_commits) return connection_->run(statement);
        if (!side_) {
            side_ = address_->connect(sql_access::write, stop_);
            side_->follow({}); // It also tidies up after an interrupt.
        }
        side_->run(statement);
        leftovers_.insert(table);
        if (kept) kept_.insert(table);
    }

    /// After the commit, gives the table `made` the name `wanted`, in place of any `old` table of that name.
    void publish(table_name const& made, table_name const& wanted, bool old) {
        renamings_.push_back({made, wanted, old});
    }

    void commit() {
        connection_->commit();
        for (std::string const& table : kept_) leftovers_.erase(table);
        for (renaming const& each : renamings_) {
            try {
                put_in_place(each);
            } catch (error const& problem) {
                fail(cause::outside, "{}; the transaction was committed, but the table {} was not put in place",
                     problem.what(), excerpt(shown(each.wanted)));
            }
        }
    }

private:
    struct renaming {
        table_name made;
        table_name wanted;
        bool old;
    };

    void rename(table_name const& from, table_name const& to) {
        side_->run(fmt::format(fmt::runtime(dialect().rename), dialect().qualified(from), dialect().qualified(to),
                               dialect().quoted(to.name)));
    }

    void put_in_place(renaming const& change) {
        table_name const aside(change.wanted.schema, scrap_name());
        if (change.old && !dialect().swap.empty()) {
            side_->run(fmt::format(fmt::runtime(dialect().swap), dialect().qualified(change.wanted),
                                   dialect().qualified(aside), dialect().qualified(change.made)));
        } else {
            if (change.old) rename(change.wanted, aside);
            rename(change.made, change.wanted);
        }
        leftovers_.erase(dialect().qualified(change.made));
        if (change.old) leftovers_.insert(dialect().qualified(aside));
    }

    std::shared_ptr<sql_address const> address_;
    cancellation stop_;
    std::unique_ptr<sql_connection> connection_;
    std::unique_ptr<sql_connection> side_;
    std::set<std::string> leftovers_;
    std::set<std::string> kept_;
    std::vector<renaming> renamings_;
};

} // namespace penstock::detail
