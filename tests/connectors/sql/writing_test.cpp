#include "databases.hpp"

namespace test::sql_writing {

TEST_CASE("each write mode does what its name says") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    auto const& db = shop.db;

    CHECK(load("1,a\n2,b\n", db.table("t")).written == 2);
    CHECK_THAT(error_of([&] { return load("3,c\n", db.table("t")); }),
               has("the table exists; choose the write mode append"));
    load("3,c\n", db.table("t", ps::append));
    CHECK(shop.items() == "1,a 2,b 3,c");

    db.execute("CREATE UNIQUE INDEX by_id ON t (id)");
    db.execute("CREATE VIEW v AS SELECT * FROM t");
    load("4,d\n5,e\n", db.table("t", ps::replace));
    CHECK(shop.items("v") == "4,d 5,e");
    CHECK(error_of([&] { return load("6,f\n6,g\n", db.table("t", ps::replace)); }) != "no error");
    load("5,E\n6,f\n", db.table("t", ps::upsert("id")));
    CHECK(shop.items() == "4,d 5,E 6,f");

    db.execute("DROP VIEW v");
    load("7,x\n7,y\n8,z\n", db.table("t", ps::recreate));
    load("7,p\n9,q\n9,r\n", db.table("t", ps::replace_by("id")));
    CHECK(shop.items() == "7,p 8,z 9,q 9,r");

    for (ps::write_mode const mode : {ps::replace, ps::recreate})
        CHECK_THAT(error_of([&] { return load("", db.table("t", mode)); }), has("set .allow_empty"));
    CHECK(shop.items() == "7,p 8,z 9,q 9,r");
    load("", db.table("t", ps::replace, {.allow_empty = true}));
    CHECK(shop.ask("SELECT count(*) FROM t") == "0");

    int made = 0;
    for (ps::write_mode const& mode : vector<ps::write_mode>{ps::append, ps::replace, ps::recreate,
                                                             ps::upsert("id", "name"), ps::replace_by("name")}) {
        string const table = fmt::format("new{}", ++made);
        for (int run = 0; run < 2; ++run) load("1,a\n", db.table(table, mode));
        CHECK(shop.items(table) == (made == 1 ? "1,a 1,a" : "1,a"));
    }
}

TEST_CASE("a null or repeated key is a bad row") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    auto const table = shop.db.table("t", ps::upsert("id"));
    string const lines = "1,a\n,b\n2,c\n1,d\n";
    CHECK(error_of([&] { return load(lines, table); }) == "in.csv:3: column \"id\": the key is null");
    CHECK(error_of([&] { return load("1,a\n1,b\n", table); }) ==
          "in.csv:3: column \"id\": an earlier row has the key \"1\"");
    for (auto const& options : schedules(ps::discard)) {
        ps::summary const done = load(lines, table, options);
        CHECK(std::pair(done.written, done.bad) == std::pair(std::uint64_t{2}, std::uint64_t{2}));
        CHECK(shop.items() == "1,a 2,c");
    }
    CHECK_THAT(error_of([&] { return load(lines, shop.db.table("t", ps::upsert("ID2"))); }), has("the key \"ID2\""));
}

TEST_CASE("an upsert keeps the columns that it does not bring") {
    fresh const shop(GENERATE(products()));
    shop.db.execute("CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(9), stock INTEGER DEFAULT 0)");
    shop.db.execute("INSERT INTO t VALUES (?, ?, ?)", 1, "a", 7);
    load("1,A\n2,b\n", shop.db.table("t", ps::upsert("id")));
    CHECK(shop.ask("SELECT * FROM t ORDER BY id") == "1,A,7 2,b,0");
}

TEST_CASE("a value that the table would round or cut is a bad row") {
    string const product = GENERATE(as<string>{}, "sqlite", "postgres", "mariadb");
    CAPTURE(product);
    fresh const shop(product);
    shop.db.execute("CREATE TABLE t (price DECIMAL(10,2), day DATE)");
    using exact = row<field<"Price", ps::decimal<3>>, field<"day", ps::timestamp>>;
    auto const job = from_csv<exact>("Price,day\n4.350,2024-01-31\n8.679,2024-01-31\n1,2024-01-31 10:00\n") |
                     ps::write(shop.db.table("t", ps::append));
    CHECK_THAT(error_of([&] { return job.run(); }), has("in.csv:3: column \"Price\": \"8.679\" is not a decimal<2>"));
    CHECK(job.run({.bad_rows = ps::discard}).bad == 2);
    CHECK(shop.ask("SELECT * FROM t") == "4.35,2024-01-31");
    CHECK_THAT(error_of([&] { return load("1,a\n", shop.db.table("t", ps::append)); }),
               has("there is no column \"id\""));
}

TEST_CASE("a failed run leaves the old table, and no new one") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    load("1,a\n2,b\n", shop.db.table("t"));
    string const lines = many_items(300) + "x,last\n";
    for (ps::write_mode const& mode :
         vector<ps::write_mode>{ps::append, ps::replace, ps::recreate, ps::upsert("id"), ps::replace_by("id")}) {
        for (char const* const table : {"t", "other"})
            CHECK_THAT(error_of([&] { return load(lines, shop.db.table(table, mode), {.morsel_size = 999}); }),
                       has("in.csv:302"));
        CHECK(shop.items() == "1,a 2,b");
    }
    CHECK(shop.ask(product == "postgres"  ? "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
                   : product == "mariadb" ? "SHOW TABLES"
                                          : "SELECT name FROM sqlite_master") == "t");
}

TEST_CASE("sinks on one database write in declared order, all or none") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    shop.db.execute("CREATE TABLE parent (id BIGINT PRIMARY KEY)");
    shop.db.execute("CREATE TABLE t (id BIGINT, name VARCHAR(9) UNIQUE, FOREIGN KEY (id) REFERENCES parent (id))");
    auto const both = [&](string const& lines, ps::run_options const& options) {
        return (items(lines) | ps::tee(shop.db.table("parent", ps::replace, {.only = {"id"}})) |
                ps::write(ps::database(shop.url).table("t", ps::replace)))
            .run(options);
    };
    for (auto const& options : schedules()) CHECK(both("1,a\n2,b\n3,c\n", options).written == 6);
    CHECK(error_of([&] { return both("4,same\n5,same\n", {}); }) != "no error");
    CHECK(shop.ask("SELECT id FROM parent ORDER BY id") == "1 2 3");
    CHECK(shop.items() == "1,a 2,b 3,c");

    auto const twice = [&](ps::write_mode const& mode) {
        return (items("1,a\n") | ps::tee(shop.db.table("u", mode)) | ps::write(shop.db.table("u", mode))).run();
    };
    CHECK_THAT(error_of([&] { return twice(ps::replace); }), has("two sinks of one run"));
    twice(ps::append);
    CHECK(shop.items("u") == "1,a 1,a");
}

TEST_CASE("a pipeline can write the table that it reads") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    load(many_items(1200), shop.db.table("t"));
    ps::pipeline<item> const all = ps::extract<item>(shop.db.table("t"));
    for (ps::write_mode const mode : {ps::recreate, ps::replace, ps::append})
        CHECK((all | ps::write(shop.db.table("t", mode))).run({.morsel_size = 999}).written == 1200);
    CHECK(shop.ask("SELECT count(*), count(DISTINCT id) FROM t") == "2400,1200");
    (all | ps::take(2) | ps::write(shop.db.table("t", ps::recreate))).run({.morsel_size = 999});
    CHECK(shop.ask("SELECT count(*) FROM t") == "2");
}

TEST_CASE("rejects go to the data's database, add up, and stay when the run fails") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    ps::run_options const options{ps::divert(shop.db.table("rejects"), {.max_rows = 1}), 0, 7};
    auto const table = shop.db.table("t", ps::append);
    load(string("1,a\nw,zero\0byte\n", 16), table, options);
    CHECK_THAT(error_of([&] { return load("2,b\nx,c\n3,d\ny,e\n", table, options); }), has(".max_rows"));
    CHECK(error_of([&] { return (items("4,f\nz,g\n") | ps::write(beside_doomed{table})).run(options); }) == "doomed");
    CHECK(shop.items() == "1,a");
    CHECK(shop.ask("SELECT value, line FROM rejects ORDER BY value") == "w,3 x,3 y,5 z,3");
}

} // namespace test::sql_writing
