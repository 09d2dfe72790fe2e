#include "random_table.hpp"

#include <penstock/stages/compare_with.hpp>
#include <penstock/stages/skip.hpp>
#include <penstock/stages/tee.hpp>
#include <penstock/stages/window.hpp>

namespace test::comparing {

using namespace random_tables;

TEST_CASE("differences agree with SQLite") {
    folder const files;
    auto const sqlite = ps::sqlite(files / "rows.db");
    for (auto const& [first, second] : {std::pair{0U, 10U}, {0, 3}, {3, 0}, {4, 4}, {5, 15}, {9, 26}, {32, 7}}) {
        CAPTURE(first, second);
        auto const old = random_table(first);
        auto const now = random_table(second);
        store(old, sqlite, "o");
        store(now, sqlite, "n");
        check_against(now | ps::compare_with(old, ps::by<"id">), sqlite, R"(select * from (
            select id, 'added' change, null "column", null old, json_object('k', k, 'v', v) new
                from n where id not in (select id from o)
            union all select id, 'removed', null, json_object('k', k, 'v', v), null
                from o where id not in (select id from n)
            union all select id, 'changed', 'k', o.k, n.k from o join n using (id) where o.k is not n.k
            union all select id, 'changed', 'v', '' || o.v, '' || n.v from o join n using (id) where o.v is not n.v
            ) order by change = 'removed', id, "column")");
    }
}

TEST_CASE("columns match by name, null keys match, and a repeated key is an error") {
    using older = row<field<"v", int64_t>, field<"seen", ps::date>, field<"k", optional<string>>, field<"id", int64_t>>;
    auto const differences = [](string const& old, string const& now) {
        return from_csv<entry>("id,k,v\n" + now) |
               ps::compare_with(from_csv<older>("id,k,v,seen\n" + old), ps::by<"id", "k">, ps::ignoring<"seen">);
    };
    string const old = "1,,5,2024-01-01\n1,a,6,2024-01-01\n";
    for (auto const& options : schedules()) {
        CHECK(to_csv(differences(old, "1,a,6\n1,,\n"), options) == "id,k,change,column,old,new\n1,,changed,v,5,\n");
        CHECK(error_of([&] { return differences(old + old, "").run(options); }) ==
              "in.csv:4: the old side of compare_with(id, k) has a second row with id = 1, k = null");
        for (string const id : {"1", "2"})
            CHECK(
                error_of([&] { return differences(old, fmt::format("{0},a,1\n3,a,1\n{0},a,1\n", id)).run(options); }) ==
                "in.csv:4: the new side of compare_with(id, k) has a second row with id = " + id + R"(, k = "a")");
    }
    ps::summary const done = differences(old + "x,,,\n", "1,a,7\n").run({.bad_rows = ps::discard});
    CHECK(vector{done.read, done.bad, done.stages.back().in, done.stages.back().out} ==
          vector<std::uint64_t>{4, 1, 1, 2});
}

TEST_CASE("tables that pass the memory limit give the same differences") {
    using keyed = row<field<"id", optional<int64_t>>, field<"v", int64_t>>;
    vector<keyed> old{keyed(std::nullopt, 1)};
    vector<keyed> now{keyed(std::nullopt, 2)};
    for (int64_t i = 0; i < 6000; ++i) {
        old.emplace_back(i * 7 % 6000, 0);
        now.emplace_back(i + 2000, i % 100 == 0 ? 1 : 0);
    }
    auto const differences = now | ps::compare_with(old, ps::by<"id">);
    ps::run_options const small{.memory_limit = 64 << 10, .morsel_size = 4096, .threads = 3};
    string const expected = to_csv(differences);
    CHECK(std::ranges::count(expected, '\n') == 1 + 1 + 40 + 2000 + 2000);
    CHECK(to_csv(differences, small) == expected);
    for (int64_t const repeated : {2500, 7500}) {
        now.back() = keyed(repeated, 0);
        // Only a join that has spilled numbers its rows so.
        CHECK(
            error_of([&] { return differences.run(small); }) ==
            fmt::format("row 6001 of compare_with(id): the new side of compare_with(id) has a second row with id = {}",
                        repeated));
    }
}

TEST_CASE("a table can be compared with a changed copy of itself, and in a branch") {
    auto const rows = from_csv<entry>("id,k,v\n1,a,\n2,b,3\n3,c,4\n");
    auto const changed = rows | ps::skip(1) | ps::update<"v">(col<"v"> % 4);
    string const expected = "id,change,column,old,new\n3,changed,v,4,0\n"
                            R"(1,removed,,"{""k"":""a"",""v"":null}",)"
                            "\n";
    for (auto const& options : schedules()) {
        CHECK(to_csv(changed | ps::compare_with(rows, ps::by<"id">), options) == expected);
        string differences;
        string numbered;
        (changed | ps::tee(ps::compare_with(rows, ps::by<"id">) | ps::write(ps::csv(ps::to_memory(differences))),
                           ps::window(ps::by<>, ps::count, ps::as<"next">(ps::lead<"k">)) |
                               ps::write(ps::csv(ps::to_memory(numbered)))))
            .run(options);
        CHECK(differences == expected);
        CHECK(numbered == "id,k,v,count,next\n2,b,3,1,c\n3,c,0,2,\n");
    }
}

} // namespace test::comparing
