#include "child.hpp"
#include "targets.hpp"

#include <penstock/stages/join.hpp>
#include <penstock/stages/sort.hpp>

namespace test::faults::spills {

constexpr int size = 1500;
ps::run_options const spilling{.memory_limit = 30'000, .morsel_size = 1000, .threads = 3};

ps::pipeline<item> through(string const& stage, ps::pipeline<item> const& rows) {
    if (stage == "sort") return rows | ps::sort(ps::asc<"id">);
    if (stage == "group") return rows | ps::group_by(ps::by<"id">, ps::max<"name">);
    return edition(2, size) | ps::semi_join(rows, ps::on<"id">);
}

TEST_CASE("a sort, group or join that spills leaves the old output and no file after any fault") {
    for (string const stage : {"sort", "group", "join"}) {
        CAPTURE(stage);
        folder const dir;
        folder const scratch;
        auto const run = [&](ps::pipeline<item> const& rows) {
            ::setenv("TMPDIR", (scratch / "").c_str(), 1);
            (rows | ps::write(ps::any_sink(ps::csv(dir / "out")))).run(spilling);
        };
        ps::pipeline<item> const whole = through(stage, edition(2, size));
        string const expected = to_csv(whole);
        auto const fails_with = [&](string const& words, std::function<void()> const& work) {
            CHECK_THAT(in_child(work), has(words));
            CHECK(dir.listing() + contents(dir / "out") + scratch.listing() == "outold");
        };

        dir.put("out", "old");
        fails_with("cannot write a temporary file in " + scratch / "", [&] {
            leave_room(1000);
            run(whole | ps::take(1));
        });
        auto const thrower = [] { throw std::runtime_error("thrown"); };
        fails_with("thrown", [&] { run(through(stage, half_way(edition(2, size), thrower, 2 * size))); });
        fails_with("thrown", [&] { run(half_way(whole, thrower, size)); });
        fails_with("in.csv:1502: ", [&] { run(through(stage, from_csv<item>(to_csv(edition(2, size)) + "1,\"k"))); });
        fails_with("Broken pipe", [&] {
            ::dup2(ps::detail::pipe_ends("the pipe").writing.get(), STDOUT_FILENO);
            run(whole | ps::tee(ps::csv(ps::standard_output)));
        });
        kill_at_random([&] { run(whole); },
                       [&](bool finished) {
                           string const found = contents(dir / "out");
                           CHECK((found == expected || (found == "old" && !finished)));
                           CHECK(scratch.listing().empty());
                           dir.put("out", "old");
                       });
    }
}

} // namespace test::faults::spills
