#include "support.hpp"

#include <range/v3/view/iota.hpp>
#include <range/v3/view/transform.hpp>

namespace test::scripts::stages {

ps::pipeline<number> endless() {
    return ranges::views::iota(int64_t{1}) | ranges::views::transform([](int64_t n) { return number{n}; }) |
           ps::filter(col<"n"> > 0);
}

ps::pipeline<number> first(ps::pipeline<number> const& rows, std::uint64_t count) { return rows | ps::take(count); }

ps::pipeline<number> rejecting(ps::pipeline<number> const& rows, int64_t every) {
    return rows | ps::validate(col<"n"> % every != 0);
}

/// One process for all rows, and one for each few thousand.
vector<ps::script_options> modes() { return {{}, {.rows_per_process = 3000, .workers = 3}}; }

TEST_CASE("a script is a stage with counts of its own") {
    auto const rows = through(numbers(5), {"awk", "NR == 1 || $1 > 2 { print } NR == 2 { print \"x\" }"});
    for (ps::run_options const& options : schedules(ps::discard)) CHECK(to_csv(rows, options) == "n\n3\n4\n5\n");
    ps::summary const done = rows.run({.bad_rows = ps::discard});
    CHECK(done.read == 5);
    CHECK(done.stages.at(1) == ps::stage_count{"script(awk)", 5, 3, 1, {{"type", "n", false, 1}}});
    CHECK_THAT(rows.plan(), has("process  script(awk)"));
    CHECK_THAT(failure_of(rows), has("script(awk):2: column \"n\": \"x\" is not"));
    CHECK(to_csv(through(numbers(2), shell("cat; echo x"), {.bad_rows = ps::discard})) == "n\n1\n2\n");
    CHECK(to_csv(through(numbers(0), {"cat"})) == "n\n");
    CHECK_THAT(failure_of(through(numbers(1), shell("echo n; echo x")), {.bad_rows = ps::discard}),
               has("every row of the input is bad"));
}

TEST_CASE("each direction has its own format") {
    auto const rows =
        through(numbers(2), {"tr", "\r12", " 89"},
                {.receive = ps::csv({.header = false}), .send = ps::csv({.crlf = true, .header = false})});
    CHECK(to_csv(rows) == "n\n8\n9\n");
    CHECK(to_csv(numbers(1) | ps::script<ps::untyped>({"sed", "s/$/\tb/"}, {.receive = ps::tsv()})) == "n,b\n1,b\n");
}

TEST_CASE("a fragment with a script can be called") {
    CHECK(ps::script<number>({"sed", "1!p"})(number{7}) == vector<number>{{7}, {7}});
}

TEST_CASE("rejects come in the order of the scripts, whatever the timing") {
    // More than the pipes hold, so that all three streams run at once.
    using padded = row<field<"n", int64_t>, field<"pad", string>>;
    string text = "n,pad\n";
    for (int n = 1; n <= 6000; ++n) text += fmt::format("{},{}\n", n, string(400, 'x'));
    auto const check = [](int64_t every) { return ps::validate(col<"n"> % every != 0); };
    ps::pipeline<padded> const rows = from_csv<padded>(text) | check(1999) | ps::script<padded>({"cat"}) | check(1500) |
                                      ps::script<padded>({"cat"}) | check(1400);
    using seen = row<field<"source", string>, field<"value", int64_t>>;
    optional<ps::summary> usual;
    for (std::size_t const threads : {1, 2, 4}) {
        string rejects;
        string originals;
        auto const policy = ps::divert(ps::csv(ps::to_memory(rejects)), {.originals = ps::to_memory(originals)});
        ps::summary const done = rows.run({policy, 0, 20000 * threads, threads});
        CHECK(done == usual.value_or(done));
        usual = done;
        CHECK(to_csv(from_csv<seen>(rejects), {}, {.header = false}) ==
              "in.csv,1999\nin.csv,3998\nin.csv,5997\n"
              "script(cat),1500\nscript(cat),3000\nscript(cat),4500\nscript(cat),6000\n"
              "script(cat),1400\nscript(cat),2800\nscript(cat),4200\nscript(cat),5600\n");
        CHECK(to_csv(from_csv<number>(originals)) ==
              "n\n1999\n3998\n5997\n1500\n3000\n4500\n6000\n1400\n2800\n4200\n5600\n");
    }
}

TEST_CASE("a later take, a failure or a loop that is left ends an endless input") {
    string const before = leftovers();
    for (ps::script_options const& mode : modes()) {
        auto const rows = through(through(endless(), {"cat"}, mode), {"cat"});
        CHECK(to_csv(first(rows, 2)) == "n\n1\n2\n");
        CHECK_THAT(failure_of(rejecting(rows, 9)), has("script(cat):10: "));
        CHECK((*rows.begin())[col<"n">] == 1);
        CHECK_THAT(failure_of(through(endless(), shell("exit 1"), mode)), has("exited with status 1"));
    }
    ps::pipeline<number> const nothing = endless() | ps::filter(col<"n"> < 0);
    CHECK(to_csv(first(through(nothing, shell("echo n; yes 4")), 1)) == "n\n4\n");
    CHECK(leftovers() == before);
}

TEST_CASE("a take does not wait for a script that has fallen silent") {
    stopwatch const time;
    for (std::size_t const threads : {1, 2, 4}) {
        auto const rows = first(through(numbers(1), shell("echo n; seq 30000; sleep 20")), 30000);
        CHECK(rows.run({{}, 0, 4096, threads}).stages.back().out == 30000);
    }
    CHECK(time.elapsed() < 15s);
}

TEST_CASE("rejects from after a script are kept when the run fails or stops early") {
    string rejects;
    auto const policy = ps::divert(ps::csv(ps::to_memory(rejects)), {.max_rows = 1});
    auto const rows = rejecting(through(endless(), {"cat"}), 10);
    CHECK(first(rows, 12).run({policy}).bad == 1);
    CHECK(std::ranges::count(rejects, '\n') == 2);
    CHECK_THAT(failure_of(rows, {policy}), has(".max_rows of 1"));
    CHECK(std::ranges::count(rejects, '\n') == 3);
}

TEST_CASE("a script never takes an input that failed for a whole one") {
    folder const files;
    auto const program = shell("cat; touch complete");
    CHECK_THAT(failure_of(through(rejecting(numbers(9), 7), program, {.directory = files / ""})), has("in.csv:8: "));
    ps::pipeline<number> const checked = numbers(9) | ps::expect(ps::count == 8);
    CHECK_THAT(failure_of(through(checked, program, {.directory = files / ""})), has("but it is 9"));
    CHECK(to_csv(first(through(endless(), program, {.directory = files / ""}), 1)) == "n\n1\n");
    CHECK(files.listing().empty());
}

TEST_CASE("an earlier expect is checked although the script or a take wants no more rows") {
    ps::pipeline<number> const checked = numbers(150000) | ps::expect(ps::count == 8);
    CHECK_THAT(failure_of(first(through(checked, {"cat"}), 1)), has("but it is 150000"));
    CHECK_THAT(failure_of(through(checked, {"head", "-n", "2"})), has("but it is 150000"));
}

TEST_CASE("a script may leave input unread, and all of it is counted") {
    CHECK(through(numbers(150000), {"head", "-n", "3"}).run().stages[1] == ps::stage_count{"script(head)", 150000, 2});
}

TEST_CASE("a row-wise script gets whole documents, wherever morsels end") {
    ps::command const count = {"awk", "END { print \"n\"; print NR - 1 }"};
    for (ps::run_options const& options : schedules())
        CHECK(to_csv(through(numbers(8), count, {.rows_per_process = 3, .workers = 2}), options) == "n\n3\n3\n2\n");
    CHECK(to_csv(through(numbers(3), count, {.rows_per_process = 1})) == "n\n1\n1\n1\n");
    CHECK(to_csv(through(numbers(0), {"false"}, {.rows_per_process = 1})) == "n\n");
    CHECK(to_csv(through(numbers(3), shell("read -r _; read -r n; test $n = 2 || printf 'n\\n%s' $n"),
                         {.rows_per_process = 1})) == "n\n1\n3\n");
    CHECK_THAT(error_of([&] { return through(numbers(1), count, {.workers = 2}); }),
               has("say so with .rows_per_process"));
    CHECK_THAT(failure_of(printed_by(count, {.rows_per_process = 1})), has("a source gets no rows"));
}

TEST_CASE("workers run side by side, and their rows and failures keep the order of the input") {
    folder const files;
    ps::script_options const three{.directory = files / "", .rows_per_process = 1, .timeout = 20s, .workers = 3};
    string const last_first = "read -r _; read -r n; until test $n = 3 || test -e $((n + 1)); do sleep 0.01; done; ";
    CHECK_THAT(failure_of(through(numbers(3), shell(last_first + "touch $n; exit $n"), three)),
               has("script(sh) on row 1: exited with status 1"));
    for (char const* const name : {"1", "2", "3"}) std::filesystem::remove(files / name);
    CHECK(to_csv(through(numbers(3), shell(last_first + "echo n; echo $n; touch $n"), three)) == "n\n1\n2\n3\n");

    ps::script_options const two{.directory = files / "", .rows_per_process = 1, .workers = 2};
    auto const in_one_of_two = shell("mkdir a || { mkdir b && d=b; } || exit 1; sleep 0.02; cat; rmdir ${d:-a}");
    CHECK(to_csv(through(numbers(8), in_one_of_two, two)) == numbers_csv(8));
    CHECK_THAT(failure_of(through(numbers(5), {"sed", "s/4/x/"}, {.rows_per_process = 2})),
               has("script(sed) on rows 3 to 4:3: column \"n\""));
}

TEST_CASE("a script as a sink runs only after the commit") {
    folder const files;
    auto const deliver = [&](ps::pipeline<number> const& rows, char const* script, ps::script_options options = {}) {
        options.directory = files / "";
        auto const job = rows | ps::write(ps::script(shell(script), options));
        return job.run({.bad_rows = ps::divert(ps::csv(files / "rejects.csv"))});
    };
    CHECK_THAT(error_of([&] { return deliver(through(numbers(3), shell("cat; exit 1")), "touch ran"); }),
               has("status 1"));
    CHECK(files.listing().empty());
    CHECK(deliver(rejecting(numbers(3), 2), "test -s rejects.csv && cat >got").written == 2);
    CHECK(contents(files / "got") == "n\n1\n3\n");
    deliver(numbers(5), "cat >>parts", {.rows_per_process = 2});
    CHECK(contents(files / "parts") == "n\n1\n2\nn\n3\n4\nn\n5\n");
    deliver(numbers(5), "read -r _; read -r n; touch row$n", {.rows_per_process = 1, .workers = 3});
    CHECK(files.listing() == "got parts rejects.csv row1 row2 row3 row4 row5");
    CHECK(error_of([&] { return deliver(numbers(1), "echo full >&2; exit 7"); }) ==
          "committed but not delivered: script(sh): exited with status 7; its error output ends:\nfull");
}

TEST_CASE("a sink's output, and with echo_errors a script's error output, become ours") {
    folder const files;
    auto const captured = [&](int stream, char const* script, bool echo_errors) {
        static_cast<void>(std::fflush(nullptr));
        ps::detail::descriptor const saved(::dup(stream));
        ps::detail::descriptor const file(::open(files.put("captured", "").c_str(), O_WRONLY));
        ::dup2(file.get(), stream);
        auto const job = numbers(1) | ps::write(ps::script(shell(script), {.echo_errors = echo_errors}));
        error_of([&] { return job.run(); });
        ::dup2(saved.get(), stream);
        return contents(files / "captured");
    };
    CHECK(captured(STDOUT_FILENO, "cat", false) == "n\n1\n");
    CHECK(captured(STDERR_FILENO, "cat >&2", true) == "n\n1\n");
    CHECK(captured(STDERR_FILENO, "cat >&2", false).empty());
}

} // namespace test::scripts::stages
