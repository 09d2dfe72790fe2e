#include "support/test.hpp"

#include <penstock/sqlite.hpp>
#include <penstock/stages/sort.hpp>
#include <penstock/value/sort_key.hpp>

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <limits>

namespace test::sorting {

using ps::asc;
using ps::desc;

using item = row<field<"id", int64_t>, field<"name", optional<string>>, field<"n", optional<int64_t>>,
                 field<"x", optional<double>>>;

/// Names are skewed, and share starts that end on either side of a word.
string random_items(unsigned seed, std::size_t count) {
    std::mt19937_64 random(seed);
    string text = "id,name,n,x\n";
    auto const or_null = [&](string const& value) { return random() % 8 == 0 ? "" : value; };
    for (std::size_t id = 0; id < count; ++id) {
        string name(vector<std::size_t>{0, 0, 6, 7, 15, 15, 15, 210}[random() % 8], 'a');
        for (auto letters = random() % 3; letters > 0; --letters) name += vector{"a", "B", "é", "\1"}[random() % 4];
        int64_t const n = static_cast<int64_t>(random()) >> (random() % 2 == 0 ? 61 : random() % 64);
        text += fmt::format("{},{},", id, or_null('"' + name + '"'));
        text += or_null(fmt::to_string(n)) + ',';
        text += or_null(fmt::to_string(static_cast<double>(random() % 41) / 4 - 5.125)) + '\n';
    }
    return text;
}

/// Each schedule in memory, and with limits that make it spill all the time and now and then.
vector<ps::run_options> limits() {
    vector<ps::run_options> all;
    for (std::size_t const limit : {0, 1, 20'000})
        for (ps::run_options each : schedules()) {
            each.memory_limit = limit;
            all.push_back(each);
        }
    return all;
}

TEST_CASE("sort and top agree with SQLite, in memory and spilling") {
    folder const dir;
    auto const db = ps::sqlite(dir / "items.db");
    unsigned seed = 0;
    for (std::size_t const count : {0, 1, 30, 400, 10'000}) {
        auto const items = from_csv<item>(random_items(++seed, count));
        (items | ps::write(db.table("items", ps::recreate))).run();
        auto const by_name = [&](std::uint64_t most) { return items | ps::top(most, desc<"name">, asc<"x">); };
        vector<std::pair<ps::pipeline<item>, string>> const cases{
            {items | ps::sort(asc<"name">), "name NULLS LAST, id"},
            {items | ps::sort(ps::nulls_first(desc<"x">), ps::nulls_first(asc<"n">)), "x DESC NULLS FIRST, n, id"},
            {items | ps::sort(desc<"n">, desc<"id">), "n DESC, id DESC"},
            {by_name(0), "id LIMIT 0"},
            {by_name(7), "name DESC, x NULLS LAST, id LIMIT 7"},
            {by_name(300), "name DESC, x NULLS LAST, id LIMIT 300"}};
        vector<ps::run_options> const few{{.threads = 3}, {.memory_limit = 300'000, .morsel_size = 9000, .threads = 2}};
        for (auto const& [sorted, order] : cases) {
            string const expected = to_csv(ps::extract<item>(db.query("SELECT * FROM items ORDER BY " + order)));
            for (ps::run_options const& options : count > 400 ? few : limits()) {
                CAPTURE(count, order, options.memory_limit, options.morsel_size, options.threads);
                REQUIRE((to_csv(sorted, options) == expected));
            }
        }
    }
}

TEST_CASE("keys compare as their cells do") {
    using ps::cell;
    using ps::kind;
    ps::arena memory;
    auto const text = [&](string const& value) { return cell::of_text(memory.copy(value)); };
    double const infinity = std::numeric_limits<double>::infinity();
    vector<cell> const items{text("a"), text(""), cell{}, text("a"), text("b")};
    vector<vector<cell>> columns{
        {text(""), text({0}), text({0, 0}), text({1}), text({1, 0}), text({2}), text("\xFF"), text(string(70, 'a')),
         text(string(70, 'a') + '\0')},
        {cell::of(kind::natural, 0), cell::of(kind::natural, INT64_MAX), cell::of(kind::natural, -1)},
        {cell::of(kind::integer, INT64_MIN), cell::of(kind::integer, -1), cell::of(kind::integer, INT64_MAX)},
        {},
        {}};
    for (double const each : {-infinity, -1.5, -0.0, 0.0, 5e-324, infinity, std::nan(""), -std::nan("")})
        columns[3].push_back(cell::of_real(each));
    for (std::size_t first = 0; first < 4; ++first)
        for (std::size_t size = 0; size < 3; ++size)
            columns[4].push_back(cell::of_items(kind::list, &items[first], size));

    auto const key = [](cell const& value, bool descends) {
        ps::buffer<char> bytes;
        ps::detail::append_sort_key(bytes, &value, std::array{ps::detail::sort_column{0, descends}});
        return string(bytes.text());
    };
    for (auto const& column : columns)
        for (cell const& a : column)
            for (cell const& b : column) {
                auto const order = ps::detail::order_cells(a, b);
                bool const is_start = key(a, false).starts_with(key(b, false));
                REQUIRE(((key(a, false) <=> key(b, false)) == order && (key(b, true) <=> key(a, true)) == order &&
                         is_start == std::is_eq(order)));
            }
}

TEST_CASE("run-time columns and counts come through a sort") {
    auto const table = from_csv<item>("id,name,n,x\n1,b,5,\n2,a,6,\n3,b,7,\n") |
                       ps::pivot(ps::by<"id">, ps::across<"name">, ps::sum<"n">) | ps::top(2, desc<"id">);
    for (ps::run_options const& options : limits()) CHECK(to_csv(table, options) == "id,a,b\n3,,7\n2,6,\n");
    ps::stage_count const counts = table.run({.memory_limit = 1}).stages.back();
    CHECK(fmt::format("{} {} {}", counts.name, counts.in, counts.out) == "top(2, id desc) 3 2");
}

/// Runs `work` in a process whose temporary files go to `scratch`, and returns its wait status.
template <class Work>
int in_child(folder const& scratch, Work work) {
    pid_t const child = ::fork();
    if (child == 0) {
        ::setenv("TMPDIR", (scratch / "").c_str(), 1);
        ::_exit(work() ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    return status;
}

TEST_CASE("a spill that runs out of room says so, and leaves the old output whole") {
    folder const dir;
    folder const scratch;
    auto const job =
        from_csv<item>(random_items(1, 2000)) | ps::sort(asc<"name">) | ps::write(ps::csv(dir.put("out.csv", "old\n")));
    int const status = in_child(scratch, [&] {
        // A limit on the size of files fails the same write as a full disk, and needs no privileges.
        rlimit const room{50'000, 50'000};
        std::signal(SIGXFSZ, SIG_IGN);
        ::setrlimit(RLIMIT_FSIZE, &room);
        dir.put("message",
                error_of([&] { return job.run({.memory_limit = 30'000, .morsel_size = 999, .threads = 1}); }));
        return true;
    });
    CHECK(status == 0);
    CHECK_THAT(contents(dir / "message"), has("cannot write a temporary file in " + scratch / "") && has("TMPDIR"));
    CHECK(contents(dir / "out.csv") == "old\n");
    CHECK(dir.listing() == "message out.csv");
    CHECK(scratch.listing().empty());
}

TEST_CASE("a run that is killed while it has spilled leaves no file") {
    folder const scratch;
    auto const sorted = from_csv<item>(random_items(1, 2000)) | ps::sort(asc<"name">);
    int const status = in_child(scratch, [&] {
        auto const rows = sorted.rows({.memory_limit = 30'000, .morsel_size = 999, .threads = 1});
        auto const first = rows.begin();
        if (first == rows.end()) return false;
        for (auto const& open : std::filesystem::directory_iterator("/proc/self/fd")) {
            bool const is_spill = std::filesystem::read_symlink(open).string().starts_with(scratch / "");
            using std::filesystem::perms;
            if (is_spill && open.status().permissions() == (perms::owner_read | perms::owner_write))
                std::raise(SIGKILL);
        }
        return false;
    });
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    CHECK(scratch.listing().empty());
}

} // namespace test::sorting
