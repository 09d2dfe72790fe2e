#include "support.hpp"

namespace test::scripts::processes {

TEST_CASE("2 MiB of rows come through cat unchanged") {
    string text = "id,note\n";
    for (int id = 0; text.size() < 2 << 20; ++id) text += fmt::format("{},\"a, \"\"b\"\"\nçé {}\"\n{},\n", id, id, id);
    using note = row<field<"id", int64_t>, field<"note", optional<string>>>;
    string const before = leftovers();
    for (std::size_t const threads : {1, 3})
        CHECK((to_csv(from_csv<note>(text) | ps::script<note>({"cat"}), {.threads = threads}) == text));
    CHECK(leftovers() == before);
}

TEST_CASE("no order of reading and printing deadlocks") {
    string const wide = string(999, '0');
    string text = "n\n";
    for (int i = 0; i < 2000; ++i) text += wide + "7\n";
    using digits = row<field<"n", string>>;
    for (char const* const script : {"tac | tac", "head -c 2000000 /dev/zero >&2; cat", "tee /dev/stderr",
                                     "exec 2>&-; cat", "exec 3<&0; cat <&3 & exit 0"}) {
        INFO(script);
        CHECK((to_csv(from_csv<digits>(text) | ps::script<digits>(shell(script), {.timeout = 60s})) == text));
    }
    auto const prints_first = shell("echo n; yes " + wide + " | head -n 2000; cat >/dev/null");
    CHECK((from_csv<digits>(text) | ps::script<digits>(prints_first)).run().stages[1].out == 2000);
}

TEST_CASE("a script that does not succeed fails the run, even after it has printed rows") {
    vector<std::pair<ps::command, string>> const cases = {
        {shell("cat; echo oops >&2; exit 3"), "script(sh): exited with status 3; its error output ends:\noops"},
        {shell("echo n; seq 30000; exit 1"), "script(sh): exited with status 1"},
        {shell("printf 'n\\n1\\nhalf a ro'; exit 2"), "script(sh): exited with status 2"},
        {shell("cat; kill -KILL $$"), "script(sh): killed by signal 9 (Killed)"},
        {shell("cat; kill -40 $$"), "script(sh): killed by signal 40 (real-time)"},
        {shell("sleep 20 & exit 4"), "script(sh): exited with status 4"},
        {shell("cat; exec >&-; sleep 0.1; exit 5"), "script(sh): exited with status 5"},
        {{"penstock-no-such-program"}, "script(penstock-no-such-program): cannot start: No such file or directory"},
        {{"echo", string("a\0b", 3)}, "script(echo): an argument or environment variable cannot hold a zero byte"},
        {{"true"}, "script(true): the input is empty, so it has no header"},
    };
    folder const files;
    string const before = leftovers();
    stopwatch const time;
    for (auto const& [program, message] : cases) {
        auto const job = through(numbers(3), program) | ps::write(ps::csv(files.put("out.csv", "old")));
        CHECK(error_of([&] { return job.run({.bad_rows = ps::discard}); }) == message);
        CHECK(contents(files / "out.csv") == "old");
    }
    CHECK(time.elapsed() < 10s);
    CHECK(leftovers() == before);
}

TEST_CASE("a failure shows the end of the error output, and no secret") {
    ps::command const program = {"sh", "-c", R"(seq 50000 >&2; printf '\033[1mno %s\n' "$TOKEN" >&2; exit 1)",
                                 "secret-argument"};
    auto const rows = printed_by(program, {.environment = {{"TOKEN", "secret-token"}}});
    string const message = failure_of(rows);
    CHECK(message.ends_with("49999\n50000\n[1mno $TOKEN"));
    CHECK(message.size() < 2100);
    CHECK((message + rows.plan()).find("secret") == string::npos);
    CHECK(ps::command{"/usr/bin/python3", "jobs/pivot.py", "key"}.name() == "python3 pivot.py");
    CHECK(ps::command{"curl", "https://user:word@127.0.0.1/a.csv"}.name() == "curl");
}

TEST_CASE("a timeout ends the script and all that it has started") {
    folder const files;
    string const before = leftovers();
    stopwatch const time;
    CHECK(failure_of(through(numbers(3), shell("sleep 20 & echo $! >id; echo waiting >&2; wait"),
                             {.directory = files / "", .timeout = 1s})) ==
          "script(sh): did not finish within the .timeout of 1 s; its error output ends:\nwaiting");
    CHECK(time.elapsed() >= 1s);
    CHECK(time.elapsed() < 3s);
    CHECK(ends(files / "id"));
    for (char const* const script : {"trap '' TERM; sleep 20", "echo n; yes 1", "yes >&2", "sleep 20 & echo n",
                                     "exec >&- 2>&-; sleep 20", "kill -STOP $$"}) {
        INFO(script);
        CHECK_THAT(failure_of(printed_by(shell(script), {.timeout = 100ms})), has(".timeout of 0.1 s"));
    }
    CHECK(time.elapsed() < 15s);
    CHECK(leftovers() == before);
}

TEST_CASE("a script that has finished in time is not late because its reader is slow") {
    int64_t last = 0;
    for (number const& each : printed_by({"sh", "-c", "echo n; seq 20000"}, {.timeout = 1s}).rows({{}, 0, 4096, 1}))
        if (last = each[col<"n">]; last == 1) std::this_thread::sleep_for(1100ms);
    CHECK(last == 20000);
}

TEST_CASE("what a script leaves running ends with it") {
    folder const files;
    CHECK(to_csv(printed_by(shell("sleep 20 >/dev/null & echo $! >id; echo n"), {.directory = files / ""})) == "n\n");
    CHECK(ends(files / "id"));
}

TEST_CASE("arguments, environment and directory reach the script as they are") {
    using seen = row<field<"text", string>>;
    folder const files;
    files.put("here", "in the folder\n");
    auto const program = ps::inline_script(
        {"sh", "-eu"}, R"(printf '%s\n' text "$1" "$2" "$HOME" "${PATH:+inherited}"; cat here -; echo "$0" >file)",
        {"$(echo no); * `a`", "two  words"});
    CHECK(to_csv(ps::extract<seen>(ps::script(program, {.directory = files / "", .environment = {{"HOME", "a=b"}}}))) ==
          "text\n$(echo no); * `a`\ntwo  words\na=b\ninherited\nin the folder\n");
    CHECK_THAT(contents(files / "file"), has("/script"));
    CHECK(!std::filesystem::exists(std::filesystem::path(contents(files / "file")).parent_path()));
    CHECK_THAT(failure_of(printed_by({"true"}, {.directory = files / "none"})), has("none: No such file"));
    CHECK(to_csv(printed_by(shell("echo n"), {.environment = {{"PATH", files / "none"}}})) == "n\n");
    CHECK_THAT(failure_of(printed_by({"true"}, {.environment = {{"A=B", "c"}}})), has("cannot be empty or hold"));
    CHECK(error_of([] { return ps::command(vector<string>{}); }) == "a script needs a program to run");
}

TEST_CASE("a script inherits no descriptor and no signal setting") {
    ps::detail::descriptor const open_file(::fcntl(STDERR_FILENO, F_DUPFD, 50));
    auto const probe = shell(fmt::format("echo n; test -e /proc/self/fd/{} && echo 1 || echo 0", open_file.get()));
    CHECK(to_csv(printed_by(probe)) == "n\n0\n");

    auto const old_action = std::signal(SIGUSR1, SIG_IGN);
    CHECK_THAT(failure_of(printed_by(shell("kill -USR1 $$; echo n"))), has("killed by signal"));
    static_cast<void>(std::signal(SIGUSR1, old_action));
    ps::detail::quiet_pipes const blocked;
    CHECK_THAT(failure_of(printed_by(shell("kill -PIPE $$; echo n"))), has("killed by signal 13"));
}

TEST_CASE("an exit status that the host has thrown away is not taken for success") {
    auto const old_action = std::signal(SIGCHLD, SIG_IGN);
    string const message = failure_of(printed_by(shell("echo n; exit 1")));
    static_cast<void>(std::signal(SIGCHLD, old_action));
    CHECK_THAT(message, has("ignores SIGCHLD"));
}

} // namespace test::scripts::processes
