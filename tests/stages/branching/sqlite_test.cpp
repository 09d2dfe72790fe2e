#include "support/test.hpp"

#include <penstock/sqlite.hpp>
#include <penstock/stages/concat.hpp>
#include <penstock/stages/route.hpp>

namespace branching_against_sqlite {
using namespace test;

using item = row<field<"k", optional<string>>, field<"n", optional<int64_t>>>;

TEST_CASE("route and concat agree with SQLite") {
    for (unsigned seed = 0; seed < 4; ++seed) {
        std::mt19937 random(seed);
        string text = "k,n\n";
        for (unsigned i = 0; i < 60 * seed; ++i) {
            string const key = random() % 9 == 0 ? "" : fmt::format("k{}", random() % (1 + random() % 9));
            text += fmt::format("{},{}\n", key, random() % 9 == 0 ? "" : std::to_string(random() % 20));
        }
        ps::pipeline<item> const rows = from_csv<item>(text);
        folder const home;
        auto const shop = ps::sqlite(home / "shop.db");
        (rows | ps::write(shop.table("t", ps::recreate, {.allow_empty = true}))).run();
        auto const answer = [&](string const& columns, string const& rest) {
            return to_csv(ps::extract<item>(shop.query(fmt::format(
                "SELECT {} FROM (SELECT k, n, rowid AS at FROM t UNION ALL SELECT k, n, rowid + 1000 FROM t) WHERE {}",
                columns, rest))));
        };
        string const expected = answer("k, max(n) AS n", "n > 12 GROUP BY k ORDER BY min(at)") +
                                answer("k, n", "n > 12 IS NOT TRUE AND k = 'k0' ORDER BY at") +
                                answer("k, n", "(n > 12 OR k = 'k0') IS NOT TRUE ORDER BY at");
        string large, first, rest;
        auto const job = ps::concat(rows, rows) |
                         ps::route(ps::branch_if(col<"n"> > 12, ps::group_by(ps::by<"k">, ps::as<"n">(ps::max<"n">)) |
                                                                    ps::write(ps::csv(ps::to_memory(large)))),
                                   ps::branch_if(col<"k"> == "k0", ps::csv(ps::to_memory(first))),
                                   ps::branch_else(ps::csv(ps::to_memory(rest))));
        for (ps::run_options options : schedules()) {
            options.memory_limit = options.threads == 2 ? 1 : 0;
            CHECK(job.run(options).read == 60 * seed);
            CHECK(fmt::format("{}{}{}", large, first, rest) == expected);
        }
    }
}

} // namespace branching_against_sqlite
