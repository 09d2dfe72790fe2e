#include "databases.hpp"

#include <clocale>
#include <csignal>
#include <functional>

namespace test::sql_drivers {

using price = row<field<"exact", ps::decimal<2>>, field<"real", double>>;

/// Replaces the table `t` with many rows, and calls `half_way` when half of them have gone by.
void replace_with_pause(ps::database const& db, ps::write_mode const& mode, std::function<void()> const& half_way) {
    auto const watch = ps::filter([&](auto const& each) {
        if (each[col<"id">] == 600) half_way();
        return true;
    });
    // The rows are wide enough to overflow SQLite's cache, so that they reach its file.
    string const name(db.name().starts_with("sqlite") ? 8000 : 500, 'x');
    string lines;
    for (int id = 1; id <= 700; ++id) lines += fmt::format("{},{}\n", id, name);
    (items(lines) | watch | ps::write(db.table("t", mode))).run({.threads = 1});
}

TEST_CASE("a load that is killed half-way leaves the old table whole") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    load("1,a\n2,b\n", shop.db.table("t"));
    for (ps::write_mode const mode : {ps::replace, ps::recreate}) {
        pid_t const child = ::fork();
        if (child == 0) {
            error_of(
                [&] { return replace_with_pause(shop.db, mode, [] { static_cast<void>(std::raise(SIGKILL)); }), 0; });
            ::_exit(0);
        }
        int status = 0;
        ::waitpid(child, &status, 0);
        CHECK(WIFSIGNALED(status));
        CHECK(shop.items() == "1,a 2,b");
    }
}

TEST_CASE("readers see the old table while a load runs") {
    string const product = GENERATE(as<string>{}, "sqlite", "postgres", "mariadb");
    fresh const shop(product);
    if (product == "sqlite") shop.db.execute("PRAGMA journal_mode = WAL");
    load("1,a\n2,b\n", shop.db.table("t"));
    string seen;
    replace_with_pause(shop.db, ps::replace, [&] { seen = shop.items(); });
    CHECK(seen == "1,a 2,b");
    CHECK(shop.ask("SELECT count(*) FROM t") == "700");
}

TEST_CASE("a load gives up on a lock that is not released") {
    string const product = GENERATE(as<string>{}, "sqlite", "postgres");
    fresh const shop(product);
    load("1,a\n2,b\n", shop.db.table("t"));
    auto holder = shop.db.address()->connect(ps::detail::sql_access::write);
    holder->run("BEGIN");
    CHECK(holder->has_rows("SELECT 1 FROM t"));
    ps::database const impatient(shop.url, {.lock_timeout = std::chrono::milliseconds(100)});
    auto const start = std::chrono::steady_clock::now();
    CHECK_THAT(error_of([&] { return replace_with_pause(impatient, ps::recreate, [] {}), 0; }), has("lock"));
    CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(3));
    CHECK_THAT(error_of([&] { return load("3,c\n", impatient.table("t", ps::recreate)); }), has("lock"));
    holder.reset();
    CHECK(shop.items() == "1,a 2,b");
}

TEST_CASE("a load whose server stops fails, and leaves the old table whole") {
    auto const [product, running] =
        GENERATE(table<string, server& (*)()>({{"postgres", postgres_server}, {"mariadb", mariadb_server}}));
    fresh const shop(product);
    load("1,a\n2,b\n", shop.db.table("t"));
    auto const crash = [&stopped = running()] { stopped.crash_and_restart(); };
    CHECK_THAT(error_of([&] { return replace_with_pause(shop.db, ps::replace, crash), 0; }), has(shop.db.name()));
    CHECK(shop.items() == "1,a 2,b");
}

TEST_CASE("a URL picks the driver, and no secret is shown") {
    auto const name = [](string const& url, ps::database_options const& options = {}) {
        string made;
        string const problem = error_of([&] { return made = ps::database(url, options).name(); });
        return made.empty() ? problem : made;
    };
    CHECK(name("shop.db") == "sqlite(shop.db)");
    CHECK(name("sqlite:///srv/shop.db") == "sqlite(/srv/shop.db)");
    CHECK(name("sqlite:shop.db", {.driver = ps::sql_driver::odbc}) == "odbc(shop.db)");
    CHECK(name("postgresql://me:secret@127.0.0.1/shop?sslpassword=secret") == "postgres(shop)");
    CHECK(name("dbname=shop password=secret", {.driver = ps::sql_driver::postgres}) == "postgres(shop)");
    CHECK(name("odbc:PWD={secret}};DSN=x};DSN=shop") == "odbc(shop)");
    for (char const* const url : {"password=secret", "oracle://me:secret@127.0.0.1",
                                  "postgres://me:secret%@127.0.0.1/shop", "postgres://me:1/secret@127.0.0.1/shop",
                                  "mysql://me:1/secret@127.0.0.1/shop", "mysql://me:a@secret@127.0.0.1/shop"})
        CHECK_THAT(name(url), has("URL") && !has("secret"));
    CHECK(ps::detail::odbc_settings_from_url("mysql://me:a%3Bb%7D@[::1]:3306/shop?SSLVERIFY=1", {}) ==
          "Driver=MariaDB Unicode;UID=me;PWD={a;b}}};Server=::1;Port=3306;Database=shop;SSLVERIFY=1;");
    CHECK(ps::detail::read_odbc_settings("A = {x}};y}}} ;b=z") == std::map<string, string>{{"a", "x};y}"}, {"b", "z"}});

    for (string url : {postgres_server().url, mariadb_server().url}) {
        url.insert(url.find('@'), "secret");
        CHECK_THAT(error_of([&] { return load("1,a\n", ps::database(url).table("t")); }),
                   has("tester") && !has("secret"));
    }
}

TEST_CASE("SQLite leaves no file behind, and says where a row breaks a constraint") {
    fresh const shop("sqlite");
    CHECK_THAT(error_of([&] { return shop.items(); }), has("shop.db): cannot open: No such file"));
    CHECK_THAT(error_of([&] { return load("1,a\nx,b\n", shop.db.table("t")); }), has("in.csv:3"));
    CHECK(shop.files.listing().empty());
    CHECK_THAT(
        error_of([&] { return load("1,a\n", ps::sqlite(shop.files.put("text.db", "id,name\n1,a\n")).table("t")); }),
        has("not a database"));

    shop.db.execute("CREATE TABLE t (id INTEGER UNIQUE ON CONFLICT IGNORE, name TEXT)");
    CHECK_THAT(error_of([&] { return load(many_items(70) + many_items(70), shop.db.table("t", ps::append)); }),
               has("in.csv:72: sqlite(") && has("UNIQUE constraint failed"));
    CHECK_THAT(error_of([&] { return shop.ask("SELECT \"nmae\" FROM t"); }), has("no such column"));
    CHECK_THAT(error_of([&] { return shop.ask("SELECT 1; SELECT 2"); }), has("is not one statement"));
    CHECK_THAT(error_of([&] { return shop.ask("DELETE FROM t RETURNING id"); }), has("readonly"));
}

TEST_CASE("SQLite enforces foreign keys, and lets triggers settle their own conflicts") {
    fresh const shop("sqlite");
    load(many_items(70), shop.db.table("parent", ps::upsert("id")));
    shop.db.execute("CREATE TABLE t (id INTEGER REFERENCES parent, name TEXT)");
    CHECK_THAT(error_of([&] { return load(many_items(200), shop.db.table("t", ps::append)); }),
               has("in.csv:72: ") && has("FOREIGN KEY"));
    shop.db.execute(
        "CREATE TRIGGER add_parent BEFORE INSERT ON t BEGIN INSERT OR IGNORE INTO parent VALUES (new.id, ''); END");
    load(many_items(200), shop.db.table("t", ps::append));
    CHECK(shop.ask("SELECT count(*) FROM parent") == "200");
}

TEST_CASE("SQLite can add and compare decimals") {
    fresh const shop("sqlite");
    (from_csv<row<field<"price", ps::decimal<2>>>>("price\n9.50\n10.00\n100.25\n") | ps::write(shop.db.table("t")))
        .run();
    CHECK(shop.ask("SELECT sum(price) FROM t WHERE price > 9.6") == "110.25");
    CHECK(shop.ask("SELECT price FROM t") == "9.50 10.00 100.25");
}

TEST_CASE("PostgreSQL: the commit of a failed transaction is a failure") {
    fresh const shop("postgres");
    shop.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    auto const connection = shop.db.address()->connect(ps::detail::sql_access::write);
    connection->begin();
    CHECK_THAT(error_of([&] { return connection->run("INSERT INTO t VALUES (1), (1)"), 0; }), has("duplicate key"));
    CHECK_THAT(error_of([&] { return connection->commit(), 0; }), has("rolled the transaction back"));
}

TEST_CASE("PostgreSQL: the results of COPY are checked both ways") {
    fresh const shop("postgres");
    shop.db.execute("CREATE TABLE t (id int PRIMARY KEY, name uuid)");
    string const uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    load("1," + uuid + '\n', shop.db.table("t", ps::append));
    CHECK_THAT(error_of([&] { return load("2," + uuid + "\n3,x\n", shop.db.table("t", ps::append)); }),
               has("invalid input syntax for type uuid: \"x\"") && has("line 2"));
    auto const keys = ps::extract<ps::untyped>(shop.db.query("SELECT n AS id FROM t, (VALUES (5), (6), (6)) v (n)"));
    CHECK_THAT(error_of([&] { return (keys | ps::write(shop.db.table("t", ps::replace))).run(); }),
               has("duplicate key"));
    CHECK(shop.items() == "1," + uuid);
    CHECK_THAT(error_of([&] { return shop.ask("SELECT 1 / (2000 - n) FROM generate_series(1, 3000) n"); }),
               has("division by zero"));
}

/// Sends `values` by COPY to the column `id` of the table `t`, as text that nothing has checked.
void copy_ids(ps::detail::sql_connection& connection, vector<string> const& values) {
    ps::arena memory;
    ps::detail::sql_chunk chunk;
    chunk.rows.reset(1);
    for (string const& each : values) *chunk.rows.add() = ps::cell::of_text(memory.copy(each));
    auto const loader = connection.load("t", {{.name = "id", .type = ps::kind::text}});
    std::uint32_t current = 0;
    loader->encode(chunk, memory, current);
    loader->send(chunk, current);
    loader->finish();
}

TEST_CASE("PostgreSQL: one connection reads and loads by COPY, and no failure or result goes unseen") {
    fresh const shop("postgres");
    shop.db.execute("CREATE TABLE t (id int PRIMARY KEY)");
    auto const connection = shop.db.address()->connect(ps::detail::sql_access::write);
    CHECK_THAT(error_of([&] { copy_ids(*connection, {"1", "x"}); }),
               has("invalid input syntax for type integer: \"x\""));
    CHECK(!connection->has_rows("SELECT id FROM t"));
    connection->begin();
    copy_ids(*connection, {"5"});
    CHECK_THAT(error_of([&] { copy_ids(*connection, {"6", "6"}); }), has("duplicate key"));
    connection->run("ROLLBACK");
    CHECK(shop.ask("SELECT count(*) FROM t") == "0");
    CHECK_THAT(error_of([&] { shop.db.execute("COPY t FROM STDIN"); }), has("is for extract and write"));
}

TEST_CASE("a replace that fails at its last step leaves the old rows") {
    fresh const shop(GENERATE(products()));
    load("1,a\n2,b\n", shop.db.table("t"));
    for (ps::write_mode const mode : {ps::replace, ps::recreate}) {
        CHECK(error_of([&] { return (items("3,c\n") | ps::write(beside_doomed{shop.db.table("t", mode)})).run(); }) ==
              "doomed");
        CHECK(shop.items() == "1,a 2,b");
    }
}

TEST_CASE("a locale with a decimal comma changes no number in a database") {
    fresh const shop(GENERATE(products()));
    static folder const locales;
    static int const made =
        std::system(fmt::format("localedef -i de_DE -f ISO-8859-1 '{}'", locales / "comma").c_str());
    ::setenv("LOCPATH", (locales / "").c_str(), 1);
    bool const is_set = made == 0 && std::setlocale(LC_NUMERIC, "comma") != nullptr;
    ::unsetenv("LOCPATH");
    string found;
    string const problem = error_of([&] {
        (from_csv<price>("exact,real\n2.75,2.75\n") | ps::write(shop.db.table("t"))).run();
        found = shop.ask("SELECT * FROM t");
    });
    static_cast<void>(std::setlocale(LC_NUMERIC, "C"));
    REQUIRE(is_set);
    CHECK(problem + ' ' + found + ' ' + shop.ask("SELECT * FROM t") == "no error 2.75,2.75 2.75,2.75");
}

TEST_CASE("SQLite keeps the sign of a zero only in a column that has no type") {
    fresh const shop("sqlite");
    shop.db.execute("CREATE TABLE t (exact, real)");
    (from_csv<price>("exact,real\n1,-0.0\n") | ps::write(shop.db.table("t", ps::append))).run();
    CHECK(shop.ask("SELECT real FROM t") == "-0.0");
    (from_csv<price>("exact,real\n1,-0.0\n") | ps::write(shop.db.table("typed"))).run();
    CHECK(shop.ask("SELECT real FROM typed") == "0.0");
}

TEST_CASE("PostgreSQL: types without a cell of their own travel as text") {
    fresh const shop("postgres");
    CHECK(shop.ask("SELECT ARRAY[1], 10::numeric ^ 20 * 1, 1.50, 'NaN'::numeric, '1 day'::interval; -- the end") ==
          "{1},100000000000000000000.0000000000000000,1.50,NaN,1 day");
    CHECK_THAT(error_of([&] { return shop.ask("SELECT 'infinity'::date"); }),
               has("\"after the year 9999\" is not a date"));
    shop.db.execute("CREATE TABLE t (id numeric, name text, more jsonb, raw bytea)");
    (ps::extract<ps::untyped>(
         shop.db.query(R"(SELECT 1.5::float8 id, E'a\t\\N\n' AS name, '[1]' AS more, '\x005c'::bytea AS raw UNION ALL
                                               SELECT NULL, '', NULL, NULL)")) |
     ps::write(shop.db.table("t", ps::append)))
        .run();
    CHECK(shop.ask("SELECT id, to_json(name)::text, more, raw::text FROM t") ==
          R"(1.5,"""a\t\\N\n""",[1],\x005c ,"""""",,)");
    CHECK(ps::detail::postgres_statement(R"(? '?' "?" e'\'?''?' $x$?$x$ /*/*?*/?*/ a$b$ ?? ? --?)", true) ==
          R"($1 '?' "?" e'\'?''?' $x$?$x$ /*/*?*/?*/ a$b$ ? $2)");
}

TEST_CASE("PostgreSQL: names that would be cut are refused, and grants stay") {
    fresh const shop("postgres");
    string const name(63, 'c');
    CHECK_THAT(
        error_of([&] {
            return (from_csv<ps::untyped>(name + "1," + name + "2\n1,2\n") | ps::write(shop.db.table("t"))).run();
        }),
        has("longer than the database's limit of 63 bytes"));
    load("1,a\n", shop.db.table("t"));
    shop.db.execute("GRANT SELECT ON t TO PUBLIC");
    load("2,b\n", shop.db.table("t", ps::replace));
    CHECK(shop.ask("SELECT has_table_privilege('public', 't', 'SELECT')") == "true");
}

TEST_CASE("a run that has had enough does not wait for a slow query") {
    auto const [product, query] = GENERATE(table<string, string>(
        {{"postgres", "SELECT n, pg_sleep(CASE WHEN n = 9000 THEN 500 ELSE 0 END) FROM generate_series(1, 9000) n"},
         {"sqlite",
          "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c WHERE n < 2000"}}));
    fresh const shop(product);
    load("1,a\n", shop.db.table("t"));
    CHECK((ps::extract<ps::untyped>(shop.db.query(query)) | ps::take(1100) | ps::write(shop.db.table("first")))
              .run({.morsel_size = 4000, .threads = 3})
              .written == 1100);
}

TEST_CASE("ODBC: text is not cut to the size that the driver claims") {
    CHECK(fresh("odbc sqlite").ask("SELECT hex(zeroblob(400))") == string(800, '0'));
}

TEST_CASE("ODBC: a result streams, and an error late in it is not taken for its end") {
    fresh const shop("odbc sqlite");
    auto const rows = ps::extract<ps::untyped>(
        shop.db.query("SELECT abs(-9223372036854775807 - (n = 5000)) FROM (WITH RECURSIVE c(n) AS "
                      "(SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 6000) SELECT n FROM c)"));
    CHECK((rows | ps::take(5)).run({.threads = 1}).read == 5);
    CHECK_THAT(error_of([&] { return rows.run(); }), has("overflow"));
}

TEST_CASE("MariaDB: what it would change in silence is refused") {
    fresh const shop("mariadb");
    auto const problem = [&](string const& definition, string const& lines, ps::write_mode const& mode) {
        shop.db.execute("CREATE OR REPLACE TABLE t " + definition);
        string const found = error_of(
            [&] { return (from_csv<ps::untyped>("v\n" + lines) | ps::write(shop.db.table("t", mode))).run(); });
        return shop.ask("SELECT count(*) FROM t") + " rows; " + found;
    };
    CHECK_THAT(problem("(v INT) ENGINE=MyISAM", "1\n", ps::append), has("0 rows") && has("has no transactions"));
    CHECK_THAT(problem("(v VARCHAR(2))", "ab\nabc\ncd\n", ps::append), has("0 rows") && has("Data too long"));
    CHECK_THAT(problem("(v DATETIME)", "2024-01-31 10:00:00.5\n", ps::append),
               has("0 rows") && has("fewer digits of a second"));
    CHECK_THAT(problem("(v VARCHAR(2))", "a\nA\n", ps::upsert("v")), has("0 rows") && has("ignoring case"));
}

} // namespace test::sql_drivers
