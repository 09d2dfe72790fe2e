#include "web.hpp"

#include <penstock/sqlite.hpp>

namespace test::web::incremental_loads {

TEST_CASE("a cursor is a query parameter that moves with each run that commits") {
    folder const files;
    ps::database const store = ps::sqlite(files / "store.db");
    auto const since = ps::cursor<"n">(store, "numbers", 2);
    auto const job = ps::extract<number>(ps::csv(at("/", {.query = {{"since", since}}}))) | ps::incremental(since) |
                     ps::write(store.table("t", ps::append));
    play({ok("n\n2\n5\n"), ok("n\n5\n7\nx\n"), ok("n\n5\n7\n"), ok("n\n7\n")});
    CHECK(job.run().written == 2);
    CHECK_THAT(error_of([&] { return job.run(); }), has(":4: column \"n\""));
    CHECK(job.run().written == 1);
    CHECK(job.run().written == 0);
    CHECK(seen() == "home GET /?since=2\nhome GET /?since=5\nhome GET /?since=5\nhome GET /?since=7\n");
    CHECK(outcome(ps::extract<number>(store.table("t"))) == "2 5 7");
}

} // namespace test::web::incremental_loads
