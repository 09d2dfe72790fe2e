#include "support/test.hpp"

#include <fcntl.h>

#include <sys/wait.h>

#include <csignal>

namespace test::files {

namespace fs = std::filesystem;
using number = row<field<"n", int>>;

ps::summary copy(ps::place const& from, ps::place const& to, ps::run_options const& options = {}) {
    return (ps::extract<number>(ps::csv(from)) | ps::write(ps::csv(to))).run(options);
}

string many_numbers() {
    string text = "n\n";
    for (int i = 0; i < 40000; ++i) text += fmt::format("{}\n", i);
    return text;
}

/// Runs `action` in a child process, and returns its wait status.
template <class Action>
int in_child(Action action) {
    static_cast<void>(std::fflush(nullptr));
    pid_t const child = ::fork();
    if (child == 0) ::_exit(action());
    int status = 0;
    ::waitpid(child, &status, 0);
    return status;
}

TEST_CASE("globs are sorted, and each file has its own header") {
    folder const dir;
    dir.put("b.csv", "x;n\n0;2\n");
    dir.put("a.csv", "n\n1");
    dir.put("[c].txt", "n\n3\n");
    copy({dir / "*.csv", dir / "[c].txt"}, dir / "out");
    CHECK(contents(dir / "out") == "n\n1\n2\n3\n");
    CHECK_THAT(error_of([&] { return copy(dir / "*.tsv", dir / "out"); }), has("no file matches"));
    CHECK_THAT(error_of([&] { return copy(dir / "none.csv", dir / "out"); }),
               has("none.csv: cannot open: No such file"));
    CHECK_THAT(error_of([&] { return copy(dir / "a.csv", dir / "no/out"); }), has("no/out: cannot create"));
    CHECK_THAT(error_of([&] { return copy(dir.put("z.csv.gz", "x"), dir / "out"); }), has("<penstock/compress.hpp>"));
}

TEST_CASE("a failed or killed run leaves the old file and nothing else") {
    folder const dir;
    dir.put("out", "old");
    dir.put("in", many_numbers() + "x\n");
    CHECK_THAT(error_of([&] { return copy(dir / "in", dir / "out"); }), has("in:40002: "));
    int const status = in_child([&] {
        auto const die = ps::filter([](number const& r) { return r[col<"n">] < 39000 || std::raise(SIGKILL) == 0; });
        return static_cast<int>((ps::extract<number>(ps::csv(dir / "in")) | die | ps::write(ps::csv(dir / "out")))
                                    .run({.threads = 1})
                                    .read);
    });
    CHECK(WTERMSIG(status) == SIGKILL);
    CHECK(contents(dir / "out") == "old");
    CHECK(dir.listing() == "in out");
}

TEST_CASE("a replaced file keeps its permissions and links, and may be the input") {
    folder const dir;
    dir.put("real", "n,x\n1,2\n");
    auto const shared = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
    fs::permissions(dir / "real", shared);
    fs::create_symlink("real", dir / "link");
    copy(dir / "link", dir / "link", {.bad_rows = ps::divert(ps::csv(dir / "rejects"))});
    CHECK(contents(dir / "real") == "n\n1\n");
    CHECK(fs::is_symlink(dir / "link"));
    CHECK(fs::status(dir / "real").permissions() == shared);
    CHECK(fs::status(dir / "rejects").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    CHECK_THAT(
        error_of([&] { return copy(dir / "real", dir / "link", {.bad_rows = ps::divert(ps::csv(dir / "real"))}); }),
        has("two outputs"));
    CHECK_THAT(error_of([&] { return copy(dir / "real", "/dev/full"); }), has("No space left"));
}

TEST_CASE("several sinks commit together") {
    folder const dir;
    auto const both = [&](string const& second) {
        return (from_csv<number>("n\n1\n") | ps::write(ps::csv(dir / "a"), ps::csv(second))).run();
    };
    CHECK_THAT(error_of([&] { return both("/dev/full"); }), has("No space left"));
    CHECK(dir.listing().empty());
    both(dir / "b");
    CHECK(contents(dir / "a") + contents(dir / "b") == "n\n1\nn\n1\n");
}

TEST_CASE("a file that changes while it is read stops the run") {
    folder const dir;
    for (std::size_t const new_size : {std::size_t{100}, many_numbers().size() + 2}) {
        dir.put("in", many_numbers());
        auto const meddle = ps::filter([&](number const& r) {
            if (r[col<"n">] == 0) fs::resize_file(dir / "in", new_size);
            return true;
        });
        CHECK_THAT(error_of([&] {
                       return (ps::extract<number>(ps::csv(dir / "in")) | meddle).run({ps::discard, 0, 1000, 1});
                   }),
                   has("changed while"));
    }
}

TEST_CASE("standard input and output") {
    folder const dir;
    dir.put("in", many_numbers());
    auto const redirect = [](string const& path, int flags, int to) { ::dup2(::open(path.c_str(), flags, 0600), to); };
    int const copied = in_child([&] {
        redirect(dir / "in", O_RDONLY, 0);
        redirect(dir / "out", O_WRONLY | O_CREAT, 1);
        return static_cast<int>(copy(ps::standard_input, ps::standard_output, {.threads = 1}).bad);
    });
    CHECK(copied == 0);
    CHECK((contents(dir / "out") == many_numbers()));
    int const into_closed_pipe = in_child([&] {
        int ends[2];
        if (::pipe(ends) != 0 || ::dup2(ends[1], 1) < 0 || ::close(ends[0]) != 0) return 2;
        return error_of([&] { return copy(dir / "in", ps::standard_output, {.threads = 1}); }).ends_with("Broken pipe")
                   ? 0
                   : 1;
    });
    CHECK(into_closed_pipe == 0);
}

} // namespace test::files
