#pragma once

#include <support/test.hpp>

#include <penstock/odbc.hpp>
#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace test {

/// A real server, which stops when the object goes or the process ends.
class server {
public:
    explicit server(string product) {
        std::array<int, 2> in{};
        std::array<int, 2> out{};
        REQUIRE((::pipe2(in.data(), O_CLOEXEC) == 0 && ::pipe2(out.data(), O_CLOEXEC) == 0));
        lifeline_ = ps::detail::descriptor(in[1]);
        answers_ = ps::detail::descriptor(out[0]);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, in[0], 0);
        posix_spawn_file_actions_adddup2(&actions, out[1], 1);
        string python = PYTHON;
        string script = TESTS_DIR "/support/database_servers.py";
        char* const arguments[] = {python.data(), script.data(), product.data(), nullptr};
        int const status = ::posix_spawn(&child_, python.c_str(), &actions, nullptr, arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
        ::close(in[0]);
        ::close(out[1]);
        REQUIRE(status == 0);
        url = answer();
        REQUIRE(!url.empty());
    }
    server(server const&) = delete;
    server& operator=(server const&) = delete;
    ~server() {
        lifeline_ = {};
        ::waitpid(child_, nullptr, 0);
    }

    void crash_and_restart() const {
        ps::detail::write_all(lifeline_.get(), "\n", "the server");
        REQUIRE(answer() == url);
    }

    string url;

private:
    string answer() const {
        string line;
        for (char c = 0; ::read(answers_.get(), &c, 1) == 1 && c != '\n';) line += c;
        return line;
    }

    ps::detail::descriptor lifeline_;
    ps::detail::descriptor answers_;
    pid_t child_ = 0;
};

inline server& postgres_server() {
    static server running("postgres");
    return running;
}

inline server& mariadb_server() {
    static server running("mariadb");
    return running;
}

/// An empty database of the named product.
struct fresh {
    folder files;
    string url;
    ps::database db;

    explicit fresh(string const& product)
        : url(product == "postgres"  ? postgres_server().url
              : product == "mariadb" ? mariadb_server().url
              : product == "sqlite"  ? "sqlite:" + files / "shop.db"
                                     : "odbc:Driver=SQLite3;Database=" + files / "shop.db"),
          db(url, {.lock_timeout = std::chrono::seconds(10)}) {
        if (product == "postgres") db.execute("DO $$ BEGIN DROP SCHEMA public CASCADE; CREATE SCHEMA public; END $$");
        if (product == "mariadb")
            db.execute("SET STATEMENT foreign_key_checks = 0 FOR CREATE OR REPLACE DATABASE shop");
    }

    /// A query's rows as CSV, with spaces for line ends and no header.
    string ask(string const& query) const {
        string text = to_csv(ps::extract<ps::untyped>(db.query(query)), {}, {.header = false});
        std::ranges::replace(text, '\n', ' ');
        return text.substr(0, text.size() - 1);
    }

    string items(string const& table = "t") const {
        return ask("SELECT id, name FROM " + table + " ORDER BY id, name");
    }
};

using item = row<field<"id", optional<int64_t>>, field<"name", string>>;

inline ps::pipeline<item> items(string const& lines) { return from_csv<item>("id,name\n" + lines); }

inline ps::summary load(string const& lines, ps::sql_table const& table, ps::run_options const& options = {}) {
    return (items(lines) | ps::write(table)).run(options);
}

/// Enough rows for many morsels, with the ids from 1 to `count`.
inline string many_items(int count) {
    string lines;
    for (int id = 1; id <= count; ++id) lines += fmt::format("{0},item number {0}\n", id);
    return lines;
}

/// An output whose commit fails after all have prepared.
struct doomed final : ps::participant {
    rank when;

    explicit doomed(rank order) : when(order) {}
    string name() const override { return "doomed"; }
    rank order() const override { return when; }
    void prepare() override {}
    void commit() override { throw ps::error(ps::cause::outside, "doomed"); }
};

/// A table as a sink, with such an output before it.
struct beside_doomed {
    ps::sql_table table;
    ps::participant::rank when = ps::participant::rank::database;

    string describe() const { return table.describe(); }
    std::unique_ptr<ps::writer> open(ps::write_context const& run) const {
        run.outputs.add(std::make_shared<doomed>(when));
        return table.open(run);
    }
};

/// The products that each test of shared behaviour runs against.
inline auto products() { return Catch::Generators::values<string>({"sqlite", "postgres", "mariadb", "odbc sqlite"}); }

} // namespace test
