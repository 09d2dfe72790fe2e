#include "databases.hpp"

#include <penstock/connectors/curl/computed_text.hpp>

namespace test::sql_incremental {

using namespace std::chrono_literals;
using event = row<field<"at", ps::instant>, field<"name", string>>;

/// Events on one day, from lines such as "10:00:00,a".
ps::pipeline<event> events(vector<string> const& lines) {
    string text = "at,name\n";
    for (string const& line : lines) text += "2024-01-31 " + line + '\n';
    return from_csv<event>(text, {.timezone = "UTC"});
}

ps::instant const start = ps::instant::utc({2024, 1, 31, 9});

TEST_CASE("rows that tie on the cursor are neither skipped nor repeated") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    auto const arrive = [&](vector<string> const& lines) {
        (events(lines) | ps::write(shop.db.table("source", ps::append))).run();
    };
    auto const since = ps::cursor<"at">(shop.db, "events", start);
    auto const job = ps::extract<event>(shop.db.query("SELECT * FROM source WHERE at >= ?", since)) |
                     ps::incremental(since) | ps::write(shop.db.table("t", ps::append));
    auto const names = [&] { return shop.ask("SELECT name FROM t ORDER BY name"); };

    arrive({"08:00:00,early", "10:00:00,b", "09:00:00,a", "10:00:00,c"});
    CHECK(since() == start);
    job.run();
    CHECK(since() == start + 1h);
    CHECK(job.run().read == 2);
    CHECK(names() == "a b c");
    arrive({"10:00:00,d", "10:00:00,c", "10:00:00.5,e"});
    job.run();
    job.run();
    CHECK(names() == "a b c c d e");
}

TEST_CASE("a look-back catches late rows, and the cursor moves only with the data") {
    fresh const shop(GENERATE(products()));
    auto const since = ps::cursor<"at">(shop.db, "events", start, 30min);
    ps::run_options const options{ps::divert(shop.db.table("rejects"), {.max_rows = 1}), 0, 1};
    auto const run = [&](vector<string> const& lines) {
        return (events(lines) | ps::incremental(since) | ps::validate(col<"name"> != "bad") |
                ps::write(shop.db.table("t", ps::append)))
            .run(options);
    };
    run({"10:00:00,a", "09:50:00,bad"});
    run({"10:00:00,a", "09:50:00,bad", "09:30:00,late", "09:29:59,too late", "10:10:00,bad"});
    CHECK(shop.ask("SELECT count(*) FROM rejects") == "2");
    CHECK_THAT(error_of([&] { return run({"11:00:00,b", "11:00:01,bad", "11:00:02,bad"}); }), has(".max_rows"));
    CHECK(since() == start + 40min);
    run({"09:30:00,late", "10:00:00,a", "11:00:00,b"});
    CHECK(shop.ask("SELECT name FROM t ORDER BY name") == "a b late");
}

using numbered = row<field<"id", int64_t>, field<"name", string>>;

TEST_CASE("a file of rejects grows from run to run") {
    fresh const shop("sqlite");
    auto const since = ps::cursor<"id">(shop.db, "rows", 0);
    string const rejects = shop.files / "rejects.csv";
    for (char const* const lines : {"1,a\n2,=bad\n", "3,b\n", "4,c\n5,\"=x\ny\"\n"})
        (from_csv<numbered>(string("id,name\n") + lines) | ps::incremental(since) |
         ps::validate(!starts_with(col<"name">, "=")) | ps::write(shop.db.table("t", ps::append)))
            .run({ps::divert(ps::csv(rejects))});
    CHECK(to_csv(ps::extract<row<field<"value", string>>>(ps::csv(rejects))) == "value\n'=bad\n\"'=x\ny\"\n");
}

TEST_CASE("over many runs, each row that arrives in time is loaded once") {
    fresh const shop("sqlite");
    auto const since = ps::cursor<"id">(shop.db, "rows", 0, 5);
    std::mt19937 random(3); // NOLINT(cert-msc51-cpp)
    vector<string> lines;
    for (unsigned run = 0; run < 15; ++run) {
        for (auto count = random() % 9; count > 0; --count)
            lines.push_back(fmt::format("{},{}\n", 2 * run + random() % 8, random() % 2));
        std::ranges::shuffle(lines, random);
        string const all = fmt::format("{}", fmt::join(lines, ""));
        (from_csv<numbered>("id,name\n" + all) | ps::incremental(since) | ps::write(shop.db.table("t", ps::append)))
            .run(schedules()[run % 5]);
        load(all, shop.db.table("expected", ps::replace, {.allow_empty = true}));
        REQUIRE(shop.items() == shop.items("expected"));
    }
    CHECK(shop.ask("SELECT count(*) < 30 FROM penstock_cursors") == "1");
}

TEST_CASE("a cursor that is kept apart from the data moves last") {
    fresh const shop("sqlite");
    auto const since = ps::cursor<"id">(ps::sqlite(shop.files / "cursors.db"), "rows", 1);
    ps::computed_text const request_parameter = since;
    ps::pipeline<numbered> const rows = from_csv<numbered>("id,name\n7,a\n") | ps::incremental(since);
    auto const table = shop.db.table("t", ps::append);
    using rank = ps::participant::rank;
    for (rank const when : {rank::database, rank::file, rank::delivery})
        CHECK_THAT(error_of([&] { return (rows | ps::write(beside_doomed{table, when})).run(); }), has("doomed"));
    CHECK(request_parameter.get() == "1");
    (rows | ps::write(table)).run();
    CHECK(request_parameter.get() == "7");
}

TEST_CASE("a cursor refuses what would lose or repeat rows") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    auto const since = ps::cursor<"name">(shop.db, "by name", "");
    ps::pipeline<numbered> const rows = from_csv<numbered>("id,name\n1,a\n") | ps::incremental(since);
    auto const job = rows | ps::write(shop.db.table("t", ps::append));
    CHECK_THAT(error_of([&] { return (rows | ps::write(shop.db.table("t", ps::replace))).run(); }),
               has("brings only new rows"));
    job.run();
    CHECK(since() == "a");

    auto const overtaken = from_csv<numbered>("id,name\n2,b\n") | ps::incremental(since) |
                           ps::filter([&](auto const&) { return job.run().read > 0; });
    CHECK_THAT(error_of([&] { return (overtaken | ps::write(shop.db.table("t", ps::append))).run(); }),
               has("another run has moved it"));
    CHECK_THAT(error_of([&] { return (items("1,a\n") | ps::drop<"id"> | ps::incremental(since)).run(); }),
               has("kept for other columns"));
    shop.db.execute("UPDATE penstock_cursors SET version = 2");
    CHECK_THAT(error_of([&] { return job.run(); }), has("has the format version 2, and this Penstock reads 1"));
    CHECK(shop.items() == "1,a");
}

} // namespace test::sql_incremental
