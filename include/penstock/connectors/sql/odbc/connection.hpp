#pragma once

#include <penstock/connectors/sql/odbc/rows.hpp>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

class odbc_connection final : public sql_connection {
public:
    odbc_connection(std::string const& settings, odbc_identity identity, database_options const& options)
        : identity_(std::move(identity)), environment_(identity_), link_(environment_, settings) {
        char name[128]{};
        SQLSMALLINT size = 0;
        link_.check(SQLGetInfo(link_.get(), SQL_DBMS_NAME, name, sizeof name, &size));
        product_ = std::ranges::find_if(
            odbc_products, [&](odbc_product const& each) { return std::string_view(name).starts_with(each.name); });
        auto const wait = std::max(options.lock_timeout, std::chrono::milliseconds(1));
        if (!product_->settings.empty())
            start(fmt::format(fmt::runtime(product_->settings), wait.count(),
                              std::chrono::ceil<std::chrono::seconds>(wait).count()),
                  {});
    }

    sql_dialect const& dialect() const override { return *product_->dialect; }

    std::string_view streaming_key() const { return product_->streaming_key; }

    // SQLite's driver frees a statement's result when it is cancelled, even under the thread that is using it.
    void follow(cancellation const& stop) override {
        if (product_->dialect != &sqlite_dialect) stop_ = stop;
    }

    void execute(std::string const& statement, std::span<cell const> parameters) override {
        start(statement, parameters);
    }

    // Not every driver knows a query's columns before it has run, so it runs here, and `open` takes the result.
    std::vector<sql_field> describe(std::string const& query, std::span<cell const> parameters) override {
        described_.reset();
        described_ = result_of(query, parameters);
        described_query_ = query;
        return described_->fields();
    }

    std::unique_ptr<sql_rows> open(std::string const& query, std::span<cell const> parameters) override {
        if (described_ && query == described_query_) return std::move(described_);
        described_.reset();
        return result_of(query, parameters);
    }

    bool has_table(table_name const& table) override { return finds(product_->find_table, table); }

    void require_transactions(table_name const& table) override {
        if (!product_->find_plain_table.empty() && finds(product_->find_plain_table, table))
            fail(cause::usage,
                 "{}: the table {} has no transactions, so a failed load could not be taken back; give it "
                 "ENGINE=InnoDB",
                 identity_.name, excerpt(shown(table)));
    }

    std::unique_ptr<sql_loader> load(std::string const& table, schema const& columns) override {
        return std::make_unique<odbc_loader>(link_, dialect(), table, columns, stop_);
    }

    void begin() override {
        // A snapshot would not show the tables that a second connection makes after it.
        if (dialect().ddl_commits) set(SQL_ATTR_TXN_ISOLATION, SQL_TXN_READ_COMMITTED);
        set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
    }

    void commit() override {
        quiet_pipes const guard;
        if (SQL_SUCCEEDED(SQLEndTran(SQL_HANDLE_DBC, link_.get(), SQL_COMMIT))) return;
        if (std::string const state = link_.state(); state.starts_with("08") || state == "40003" || state == "HYT01")
            fail_unknown_commit(identity_.name);
        link_.fail_here();
    }

private:
    struct environment : odbc_handle {
        explicit environment(odbc_identity const& identity) : odbc_handle(SQL_HANDLE_ENV, nullptr, identity) {
            check(SQLSetEnvAttr(get(), SQL_ATTR_ODBC_VERSION, odbc_number(SQL_OV_ODBC3), 0));
        }
    };

    struct link : odbc_handle {
        link(environment const& parent, std::string const& settings)
            : odbc_handle(SQL_HANDLE_DBC, parent.get(), parent.identity()) {
            check(SQLSetConnectAttr(get(), SQL_ATTR_LOGIN_TIMEOUT, odbc_number(30), 0));
            check(SQLDriverConnect(get(), nullptr, odbc_text(settings), SQL_NTS, nullptr, 0, nullptr,
                                   SQL_DRIVER_NOPROMPT));
        }
        link(link const&) = delete;
        link& operator=(link const&) = delete;
        ~link() {
            quiet_pipes const guard;
            SQLEndTran(SQL_HANDLE_DBC, get(), SQL_ROLLBACK);
            SQLDisconnect(get());
        }
    };

    void set(SQLINTEGER attribute, std::uintptr_t value) const {
        link_.check(SQLSetConnectAttr(link_.get(), attribute, odbc_number(value), 0));
    }

    std::unique_ptr<odbc_statement> start(std::string const& text, std::span<cell const> parameters) const {
        auto statement = std::make_unique<odbc_statement>(link_, text, stop_);
        require_parameters(identity_.name, statement->width(), parameters.size());
        arena memory;
        std::vector<cell> stored(parameters.size());
        std::ranges::transform(parameters, stored.begin(),
                               [&](cell const& each) { return stored_through_odbc(each, dialect(), memory); });
        statement->run(stored.data(), 1);
        return statement;
    }

    std::unique_ptr<odbc_rows> result_of(std::string const& query, std::span<cell const> parameters) const {
        return std::make_unique<odbc_rows>(start(query, parameters), product_->dialect == &sqlite_dialect);
    }

    odbc_identity identity_;
    cancellation stop_;
    environment environment_;
    link link_;
    odbc_product const* product_ = nullptr;
    std::unique_ptr<odbc_rows> described_;
    std::string described_query_;
};

} // namespace penstock::detail
