#include "support/test.hpp"

#include <sys/stat.h>

#include <future>

namespace test::monitors {

using item = row<field<"k", string>, field<"n", int>>;

ps::task copy(string const& from, string const& to) {
    return ps::extract<item>(ps::csv(from)) | ps::write(ps::csv(to));
}

ps::cause cause_of(ps::task const& work, ps::run_options const& options) {
    try {
        work.run(options);
    } catch (ps::error const& problem) {
        return problem.why();
    }
    throw std::logic_error("the run did not fail");
}

TEST_CASE("a trial counts as a run does, and changes nothing") {
    folder const dir;
    ps::task const work = copy(dir.put("in", "k,n\na,1\nb,x\n"), dir / "out");
    auto const policy = ps::divert(ps::csv(dir / "rejects"));
    ps::summary const tried = work.run({.bad_rows = policy, .trial = true});
    CHECK(dir.listing() == "in");
    CHECK(tried == work.run({.bad_rows = policy}));
    CHECK(dir.listing() == "in out rejects");
}

TEST_CASE("a monitor shows the graph, times, samples and progress") {
    folder const dir;
    ps::monitor const watch({.samples = 1});
    auto const left = ps::extract<item>(ps::csv(dir.put("in", "k,n\na,1\nb,x\nc,y\n")));
    ps::summary const done =
        ps::concat(left, from_csv<item>("k,n\nd,2\n")).run({.bad_rows = ps::discard, .watch = watch});
    ps::run_state const seen = watch.now();
    CHECK(seen.counts == done);
    CHECK(seen.share_read == 1.0);
    REQUIRE(seen.stages.size() == 3);
    CHECK(seen.stages[0].seconds > 0);
    CHECK(seen.stages[2].inputs == vector<std::size_t>{0, 1});
    REQUIRE(seen.samples.size() == 1);
    CHECK(seen.samples[0].where + ' ' + seen.samples[0].value == dir / "in:3 x");
}

TEST_CASE("an interrupted run rolls back, also while it waits for input") {
    folder const dir;
    REQUIRE(::mkfifo((dir / "in").c_str(), 0600) == 0);
    ps::monitor const watch;
    ps::task const work = copy(dir / "in", dir.put("out", "old"));
    auto ended = std::async(std::launch::async, [&] { return cause_of(work, {.watch = watch}); });
    std::ofstream pipe(dir / "in");
    pipe << "k,n\na,1\n" << std::flush;
    watch.interrupt();
    CHECK(ended.get() == ps::cause::interrupted);
    CHECK(contents(dir / "out") == "old");
    CHECK(dir.listing() == "in out");
}

} // namespace test::monitors
