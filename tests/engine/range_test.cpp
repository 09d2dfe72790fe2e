#include "support/test.hpp"

#include <range/v3/view/iota.hpp>
#include <range/v3/view/transform.hpp>

#include <thread>

namespace test::range_face {

using number = row<field<"w", int>>;
static_assert(ranges::view_<ps::pipeline<number>> && ranges::input_range<ps::pipeline<number>>);
static_assert(std::ranges::view<ps::pipeline<number>> && std::ranges::input_range<ps::row_view<number>>);

TEST_CASE("pipelines and range adaptors mix") {
    auto const odd = ranges::views::iota(0) | ps::filter([](int n) { return n % 2 == 1; }) |
                     ranges::views::transform([](int n) { return n * 10; }) | ps::take(3) | ranges::to_vector;
    CHECK(odd == vector{10, 30, 50});
    int total = 0;
    for (number const& r : from_csv<number>("w\n1\n2\n3\n") | std::views::take(2)) total += r[col<"w">];
    CHECK(total == 3);
}

TEST_CASE("an error waits until its row is asked for") {
    for (auto const& options : schedules()) {
        auto const rows = from_csv<number>("w\n1\n2\nx\n").rows(options);
        CHECK((rows | ranges::views::take(2) | ranges::to_vector).size() == 2);
        int seen = 0;
        auto const walk = [&] {
            for (number const& r : rows) seen += r[col<"w">];
        };
        CHECK_THAT(error_of(walk), has("in.csv:4: "));
        CHECK(seen == 3);
    }
}

TEST_CASE("rows have a summary, and keep their rejects if they are left early") {
    string rejects;
    auto const rows = from_csv<number>("w\nx\n1\n2\n").rows({ps::divert(ps::csv(ps::to_memory(rejects)))});
    CHECK((*rows.begin())[col<"w">] == 1);
    CHECK_THAT(rejects, has("is not an integer"));
    CHECK(ranges::distance(rows) == 2);
    CHECK(rows.summary().written == 2);
    CHECK(rows.summary().bad == 1);
}

TEST_CASE("a range adaptor cannot cut a check of the whole table short") {
    auto const first_of = [](int count) {
        return from_csv<number>("w\n1\n2\n") | ps::expect(ps::count == count) | ranges::views::take(1) |
               ranges::to_vector;
    };
    CHECK(first_of(2) == vector{number{1}});
    CHECK(error_of([&] { return first_of(9); }) == "expected count == 9, but it is 2");
}

TEST_CASE("arrays, member pointers and the post-increment") {
    std::pair<int, int> const pairs[] = {{1, 2}, {3, 4}};
    auto const halves =
        pairs | ps::transform(&std::pair<int, int>::second) | ps::transform([](double x) { return x / 2; });
    auto next = halves.begin();
    CHECK(*next++ == 1);
    CHECK(*next == 2);
}

TEST_CASE("a one-pass source loses no row") {
    std::istringstream numbers("5 6");
    string out;
    (std::views::istream<int>(numbers) | ps::transform([](int w) { return number{w}; }) |
     ps::write(ps::csv(ps::to_memory(out))))
        .run();
    CHECK(out == "w\n5\n6\n");
}

TEST_CASE("callables run once for each row, in order, on the calling thread") {
    vector<int> const input = ranges::views::iota(0, 3000) | ranges::to_vector;
    vector<int> seen;
    auto const note = [&, caller = std::this_thread::get_id(), calls = 0](int n) mutable {
        seen.push_back(std::this_thread::get_id() == caller && calls++ == n ? n : -1);
        return n;
    };
    auto const same = ps::transform(ps::pure([](int n) { return n; }));
    auto const numbers = input | same | ps::transform(note) | same;
    CHECK(fmt::format("{}", numbers) == "parallel range\nparallel transform(pure function)\nordered  "
                                        "transform(function)\nparallel transform(pure function)");
    CHECK(seen.empty());
    for (auto const& options : schedules()) {
        seen.clear();
        CHECK(((numbers.rows(options) | ranges::to_vector) == input));
        CHECK((seen == input));
    }
}

TEST_CASE("an exception from a callable is located and nested") {
    auto const failing = from_csv<number>("w\n1\n2\n3\n") | ps::filter([](auto const& r) {
                             return r[col<"w">] < 2 ? true : throw std::range_error("too big");
                         });
    for (auto const& options : schedules(ps::discard)) {
        try {
            failing.run(options);
            FAIL("it did not throw");
        } catch (ps::error const& problem) {
            CHECK(string(problem.what()) == "in.csv:3: too big");
            CHECK_THROWS_AS(std::rethrow_if_nested(problem), std::range_error);
        }
    }
}

} // namespace test::range_face
