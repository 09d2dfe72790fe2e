#include "support/test.hpp"

namespace test::fragments {

using item = row<field<"k", string>, field<"n", int>>;
using count_only = row<field<"n", int>>;

auto above(int least) { return ps::filter(col<"n"> > least); }

/// Gives the sum of each two numbers, and a last one on its own.
struct in_pairs {
    template <class In>
    using output = int;

    template <class In>
    optional<int> start() const {
        return {};
    }
    template <class Next>
    ps::flow push(int n, optional<int>& held, Next& next) const {
        optional<int> const first = std::exchange(held, held ? std::nullopt : optional(n));
        return first ? next(*first + n) : ps::flow::more;
    }
    template <class Next>
    ps::flow flush(optional<int>& held, Next& next) const {
        return held ? next(*held) : ps::flow::more;
    }
};

TEST_CASE("a called fragment returns a value, an optional or a vector") {
    auto const round_trip = ps::transform([](string const& s) { return std::stoi(s); }) |
                            ps::transform([](int n) { return std::to_string(n); });
    string const one = round_trip(string{"01"});
    CHECK(one == "1");
    auto const nested = (above(1) | above(2)) | ps::select<"n">;
    CHECK(nested(item{"a", 3}) == optional(count_only{3}));
    CHECK(!nested(item{"a", 2}).has_value());
    CHECK(ps::expand([](int n) { return vector(n, n); })(2) == vector{2, 2});
    CHECK(error_of([] { return ps::validate(col<"n"> > 0)(item{"a", 0}); }) ==
          R"(column "n": 0 breaks the rule n > 0)");
    CHECK(!ps::validate(col<"n"> > 0, ps::discard)(item{"a", 0}).has_value());
}

TEST_CASE("calls may nest, and leave nothing behind for the next") {
    ps::fragment<item, row<field<"k", string>>, ps::yields::one> const loud =
        ps::validate(col<"n"> > 0) | ps::update<"k">(ps::upper(col<"k">));
    auto const outer = ps::update<"k">(ps::lower(col<"k">)) |
                       ps::derive<"inner">([&](item const& each) { return loud(item{"b", each[col<"n">]})[col<"k">]; });
    for (int i = 0; i < 2; ++i) {
        CHECK(error_of([&] { return loud(item{"a", 0}); }) == R"(column "n": 0 breaks the rule n > 0)");
        auto const both = outer(item{"A", 1});
        CHECK(both[col<"k">] + both[col<"inner">] == "aB");
    }
}

TEST_CASE("a declared fragment takes any rows that have its columns") {
    ps::fragment<count_only, row<field<"n", int64_t>>> const total = above(1) | ps::group_by(ps::by<>, ps::sum<"n">);
    CHECK(to_csv(from_csv<item>("k,n\na,1\nb,2\nc,3\n") | total) == "n\n5\n");
    CHECK(total(count_only{4}).at(0)[col<"n">] == 4);
}

TEST_CASE("a user's stage keeps state and flushes") {
    vector const numbers = {1, 2, 3, 4, 5};
    for (auto const& options : schedules()) {
        CHECK(to_csv(numbers | ps::chain(in_pairs{}), options) == "value\n3\n7\n5\n");
        CHECK(to_csv(numbers | ps::take(3) | in_pairs{}, options) == "value\n3\n3\n");
    }
}

TEST_CASE("elements need not be cells") {
    using pair = std::pair<string, std::shared_ptr<int>>;
    auto const pairs = vector{1, 2} |
                       ps::transform(ps::pure([](int n) { return pair(string(40, 'x'), std::make_shared<int>(n)); })) |
                       ps::filter([](pair const& each) { return *each.second == 2; }) | ranges::to_vector;
    REQUIRE(pairs.size() == 1);
    CHECK(*pairs[0].second == 2);
}

TEST_CASE("a format without a place is a stage") {
    folder const dir;
    auto const read = ps::extract<item>(ps::csv());
    CHECK(read(dir.put("a.csv", "n,k\n1,a\n")) == vector<item>{{"a", 1}});
    ps::bytes const report = (read | ps::write(ps::tsv()))(dir / "a.csv").at(0);
    CHECK(report.data == "k\tn\na\t1\n");
    CHECK(to_csv(vector{report, report} | read) == "k,n\na,1\na,1\n");
}

} // namespace test::fragments
