#pragma once

#include <penstock/connectors/sql/address.hpp>
#include <penstock/connectors/sql/sqlite/statement.hpp>

#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace penstock::detail {

class sqlite_connection final : public sql_connection {
public:
    sqlite_connection(std::filesystem::path path, std::string name, sql_access access, database_options const& options)
        : path_(std::move(path)), name_(std::move(name)), access_(access), lock_timeout_(options.lock_timeout) {
        connect();
    }
    sqlite_connection(sqlite_connection const&) = delete;
    sqlite_connection& operator=(sqlite_connection const&) = delete;
    ~sqlite_connection() override {
        if (is_new_) remove_if_empty();
    }

    void follow(cancellation const& stop) override { stop_ = stop; }

    sql_dialect const& dialect() const override { return sqlite_dialect; }

    void execute(std::string const& text, std::span<cell const> parameters) override {
        for (sqlite_statement const made = statement(text, parameters); made.step();) {}
    }

    std::vector<sql_field> describe(std::string const& query, std::span<cell const> parameters) override {
        require_whole_file();
        sqlite_statement const made = statement(query, parameters);
        std::vector<sql_field> fields;
        for (int i = 0; i < sqlite3_column_count(made.get()); ++i) {
            char const* const declared = sqlite3_column_decltype(made.get(), i);
            fields.push_back({sqlite_column(sqlite3_column_name(made.get(), i), declared != nullptr ? declared : "")});
        }
        return fields;
    }

    std::unique_ptr<sql_rows> open(std::string const& query, std::span<cell const> parameters) override {
        return std::make_unique<sqlite_rows>(statement(query, parameters));
    }

    bool has_table(table_name const& table) override {
        cell const names[] = {cell::of_text(table.name),
                              cell::of_text(table.schema.empty() ? "main" : std::string_view(table.schema))};
        return has_rows("SELECT 1 FROM pragma_table_info(?, ?)", names);
    }

    std::unique_ptr<sql_loader> load(std::string const& table, schema const& columns) override {
        cell const name = cell::of_text(table);
        bool const has_triggers = has_rows(R"(SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND
            instr(lower(?), lower('"' || replace(tbl_name, '"', '""') || '"')))",
                                           {&name, 1});
        return std::make_unique<sqlite_loader>(database_.get(), table, columns, has_triggers, name_);
    }

    // A plain BEGIN would take the lock at the first write, and could then fail without waiting for it.
    void begin() override {
        // The run that made the file may have failed and removed it while this one waited.
        for (;; connect()) {
            try {
                run("BEGIN IMMEDIATE");
                if (!has_moved()) return;
            } catch (error const&) {
                if (!has_moved()) throw;
            }
        }
    }

    void prepare() override {
        int broken = 0;
        int most = 0;
        sqlite3_db_status(database_.get(), SQLITE_DBSTATUS_DEFERRED_FKS, &broken, &most, 0);
        if (broken != 0) fail(cause::data, "{}: FOREIGN KEY constraint failed", name_);
        // This waits for readers to leave and finds a full disk, which are what could fail a commit.
        if (int const status = sqlite3_db_cacheflush(database_.get()); status != SQLITE_OK)
            fail(cause::outside, "{}: {}", name_, sqlite3_errstr(status));
    }

    void commit() override { run("COMMIT"); }

private:
    struct release {
        void operator()(sqlite3* database) const { sqlite3_close_v2(database); }
    };

    void connect() {
        std::error_code ignored;
        bool const writes = access_ == sql_access::write;
        database_.reset();
        is_new_ = writes && !std::filesystem::exists(path_, ignored);
        // Even a reader opens for writing, where it may: only so can it roll back what a killed load has left.
        int const flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_CREATE : 0);
        sqlite3* opened = nullptr;
        int const status = sqlite3_open_v2(path_.c_str(), &opened, flags, nullptr);
        database_.reset(opened);
        if (status != SQLITE_OK) {
            if (int const code = sqlite3_system_errno(opened); code != 0) fail_system(name_, "open", code);
            fail(cause::outside, "{}: cannot open: {}", name_, sqlite3_errstr(status));
        }
        sqlite3_busy_handler(opened, wait_for_lock, this);
        sqlite3_progress_handler(
            opened, 100'000, [](void* flag) { return static_cast<cancellation*>(flag)->requested() ? 1 : 0; }, &stop_);
        // Otherwise a misspelt "name" in a query is that text in every row.
        if (!writes) sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
        statement(writes ? "PRAGMA foreign_keys = ON" : "PRAGMA query_only = ON", {}).step();
    }

    /// SQLite reads the missing end of a page as zeros, and so would give wrong rows.
    void require_whole_file() const {
        // The table keeps writers out while the statement lives.
        sqlite_statement const pages = statement(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size LEFT JOIN sqlite_master", {});
        std::error_code problem;
        if (!pages.step() || (std::filesystem::file_size(path_.string() + "-wal", problem) > 0 && !problem)) return;
        std::uintmax_t const size = std::filesystem::file_size(path_, problem);
        if (!problem && std::cmp_less(size, sqlite3_column_int64(pages.get(), 0)))
            fail(cause::data, "{}: the file is cut off after {} bytes", name_, size);
    }

    bool has_moved() const {
        int moved = 0;
        sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
        return moved != 0;
    }

    /// Only under the lock, since the file is also empty while another run's first transaction is open.
    void remove_if_empty() const {
        auto const succeeds = [this](char const* text) {
            return sqlite3_exec(database_.get(), text, nullptr, nullptr, nullptr) == SQLITE_OK;
        };
        std::error_code ignored;
        sqlite3_busy_handler(database_.get(), nullptr, nullptr);
        succeeds("ROLLBACK");
        if (std::filesystem::file_size(path_, ignored) != 0) return;
        if (succeeds("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE") && !has_moved() &&
            std::filesystem::file_size(path_, ignored) == 0)
            std::filesystem::remove(path_, ignored);
    }

    /// Where a lock keeps SQLite from emptying its cache, it would go on in memory and wait anew for each page,
    /// so at the timeout the statement is interrupted.
    static int wait_for_lock(void* connection, int tries) {
        constexpr std::chrono::milliseconds pause(5);
        auto& self = *static_cast<sqlite_connection*>(connection);
        if (tries * pause >= self.lock_timeout_ || self.stop_.requested()) {
            self.lock_timeout_ = {};
            sqlite3_interrupt(self.database_.get());
            return 0;
        }
        std::this_thread::sleep_for(pause);
        return 1;
    }

    sqlite_statement statement(std::string const& text, std::span<cell const> parameters) const {
        sqlite_statement made(database_.get(), text, name_);
        made.bind_parameters(parameters);
        return made;
    }

    std::filesystem::path path_;
    std::string name_;
    sql_access access_;
    std::chrono::milliseconds lock_timeout_;
    bool is_new_ = false;
    cancellation stop_;
    std::unique_ptr<sqlite3, release> database_;
};

inline sql_address sqlite_address(std::string const& path, database_options const& options) {
    if (path.empty() || path == ":memory:")
        fail(cause::usage, "a SQLite database needs the path of a file, since each run connects anew");
    std::string name = fmt::format("sqlite({})", path);
    auto const resolved = [path] {
        std::error_code problem;
        std::filesystem::path const whole = std::filesystem::absolute(path, problem);
        std::filesystem::path found = problem ? whole : std::filesystem::weakly_canonical(whole, problem);
        if (problem) fail_system(path, "open", problem.value());
        return found;
    };
    return {name, [resolved] { return "sqlite:" + resolved().string(); },
            [=](sql_access access) { return std::make_unique<sqlite_connection>(resolved(), name, access, options); },
            [resolved] { return std::filesystem::exists(resolved()); }};
}

} // namespace penstock::detail
