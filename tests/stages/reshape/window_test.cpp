#include "random_table.hpp"

#include <penstock/stages/window.hpp>

#include <algorithm>

namespace test::windows {

using namespace random_tables;

TEST_CASE("windows agree with SQLite") {
    folder const files;
    auto const sqlite = ps::sqlite(files / "rows.db");
    for (unsigned seed = 0; seed < 10; ++seed) {
        CAPTURE(seed);
        auto rows = random_table(seed);
        store(rows, sqlite, "t");
        check_against(rows |
                          ps::window(ps::by<"k">, ps::count, ps::as<"sum">(ps::sum<"v">), ps::as<"mean">(ps::mean<"v">),
                                     ps::as<"lag">(ps::lag<"v", 3>), ps::as<"lead">(ps::lead<"v", 2>)) |
                          ps::window(ps::by<>, ps::as<"max">(ps::max<"k">), ps::as<"before">(ps::lag<"k">),
                                     ps::as<"after">(ps::lead<"k">)),
                      sqlite,
                      "select *, count(*) over w count, coalesce(sum(v) over w, 0) sum, avg(v) over w mean, "
                      "lag(v, 3) over w lag, lead(v, 2) over w lead, max(k) over a max, lag(k) over a before, "
                      "lead(k) over a after from t window w as (partition by k order by id), a as (order by id) "
                      "order by id");
        std::ranges::stable_sort(rows, std::greater<>{}, [](entry const& each) { return each[col<"v">]; });
        check_against(
            rows | ps::window(ps::by<"k">, ps::rank<"v">, ps::dense_rank<"v">, ps::as<"both">(ps::rank<"v", "id">)),
            sqlite,
            "select *, rank() over w rank, dense_rank() over w dense_rank, rank() over (partition by k "
            "order by v desc, id) both from t window w as (partition by k order by v desc) "
            "order by v desc, id");
    }
}

TEST_CASE("a running quantile is the quantile of the rows so far") {
    auto const rows = random_table(4);
    for (double const share : {0.0, 0.3, 0.5, 1.0}) {
        auto const quantile = ps::as<"q">(ps::quantile<"v">(share));
        std::size_t count = 0;
        for (auto const& each : rows | ps::window(ps::by<>, quantile)) {
            auto const whole = rows | ps::take(++count) | ps::group_by(ps::by<>, quantile);
            CHECK((each[col<"q">] == (*whole.begin())[col<"q">]));
        }
        CHECK(count == rows.size());
    }
}

TEST_CASE("a window's first error is located") {
    auto const problem = [](string const& rows, ps::run_options const& options) {
        return error_of([&] {
            return (from_csv<entry>("id,k,v\n" + rows) |
                    ps::window(ps::by<"k">, ps::rank<"id">, ps::as<"sum">(ps::sum<"v">)))
                .run(options);
        });
    };
    string const advice = "; put ps::sort before the window";
    for (auto const& options : schedules()) {
        CHECK(problem("1,a,9223372036854775807\n2,a,1\n1,a,0\n", options) == "in.csv:3: sum(v): it overflows 64 bits");
        CHECK(problem("1,a,0\n3,a,0\n2,b,0\n2,a,0\n", options) ==
              R"(in.csv:5: rank(id): the rows are not sorted by "id", since "2" follows "3")" + advice);
        CHECK(problem("1,a,0\n,a,0\n2,a,0\n", options) ==
              R"(in.csv:4: rank(id): the rows are not sorted by "id", since "2" follows "null")" + advice);
    }
}

TEST_CASE("rows that wait for a lead keep their lines and their run-time columns") {
    CHECK(error_of([] {
              return (from_csv<entry>("id,k,v\n1,a,1\n\n2,a,2\n3,a,0\n") |
                      ps::window(ps::by<"k">, ps::as<"next">(ps::lead<"v">)) | ps::validate(col<"next"> > 0))
                  .run();
          }).starts_with("in.csv:4: "));
    for (auto const& options : schedules())
        CHECK(to_csv(from_csv<ps::untyped>("a,b\nx,y\nz,\n") | ps::number_rows<"n"> |
                         ps::window(ps::by<>, ps::as<"next">(ps::lead<"n">)),
                     options) == "a,b,n,next\nx,y,1,2\nz,,2,\n");
}

} // namespace test::windows
