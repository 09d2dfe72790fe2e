#include "support/test.hpp"

#include <penstock/stages/join.hpp>

#include <chrono>

namespace join_cases {
using namespace test;

using sale = row<field<"id", int>, field<"day", ps::date>>;
using account = row<field<"id", int64_t>, field<"name", string>>;
using rate = row<field<"day", ps::date>, field<"rate", vector<int>>>;

ps::run_options const spilling{.memory_limit = 1, .morsel_size = 8, .threads = 3};

ps::pipeline<sale> sales() {
    return from_csv<sale>("id,day\n1,2024-01-10\n2,2024-01-20\n3,2024-01-30\n1,2024-01-01\n");
}
ps::pipeline<account> accounts(string const& rows = "3,c\n1,a\n5000000000,big\n") {
    return from_csv<account>("id,name\n" + rows);
}

/// What the rows write as, which must be the same under every schedule and on disk.
template <class Row, class Pending>
string written(ps::pipeline<Row, Pending> const& rows) {
    string const text = to_csv(rows, spilling);
    for (ps::run_options const& options : schedules()) CHECK(to_csv(rows, options) == text);
    return text;
}

TEST_CASE("a full join widens its key and makes the other columns optional") {
    ps::pipeline<row<field<"id", int64_t>, field<"day", optional<ps::date>>, field<"name", optional<string>>>> const
        joined = sales() | ps::full_join(accounts(), ps::on<"id">);
    CHECK(written(joined) == "id,day,name\n1,2024-01-10,a\n2,2024-01-20,\n3,2024-01-30,c\n1,2024-01-01,a\n"
                             "5000000000,,big\n");
    CHECK(written(sales() | ps::take(1) | ps::full_join(accounts() | ps::take(2), ps::on<"id">)) ==
          "id,day,name\n1,2024-01-10,a\n3,,c\n");
    CHECK(written(joined | ps::take(1)) == "id,day,name\n1,2024-01-10,a\n");
    CHECK(std::ranges::distance(joined.rows(spilling)) == 5);
}

TEST_CASE("a key that is repeated on the right is an error") {
    auto const repeated = accounts("1,a\n7,b\n7,c\n1,d\n");
    string const message = "the right side of join(id) has a second row with id = 7: remove it, or say ps::one_to_many";
    auto const joined = sales() | ps::join(repeated, ps::on<"id">);
    for (ps::run_options options : schedules(ps::discard))
        CHECK(error_of([&] { return joined.run(options); }) == "in.csv:4: " + message);
    vector<account> const held = {{1, "a"}, {7, "b"}, {7, "c"}, {1, "d"}};
    CHECK(error_of([&] { return (sales() | ps::join(held, ps::on<"id">)).run(spilling); }) == message);
    CHECK(written(sales() | ps::semi_join(repeated, ps::on<"id">)) == "id,day\n1,2024-01-10\n1,2024-01-01\n");
}

TEST_CASE("both sides are parts of one run") {
    auto const joined = from_csv<sale>("id,day\n1,2024-01-10\n1,never\n2,2024-01-10\n") |
                        ps::join(accounts("1,a\nx,b\n"), ps::on<"id">);
    CHECK(joined.plan() == "parallel extract csv(in.csv)\nparallel join(id)\nparallel   extract csv(in.csv)");
    for (ps::run_options options : {ps::run_options(), spilling}) {
        options.bad_rows = ps::discard;
        ps::summary const done = joined.run(options);
        CHECK(done.read == 5);
        CHECK(done.bad == 2);
        CHECK(done.stages.back() == ps::stage_count{"join(id)", 2, 1});
    }
}

TEST_CASE("a bad row after a join is located") {
    auto const checked = sales() | ps::join(accounts(), ps::on<"id">) | ps::validate(col<"id"> != 3);
    CHECK(error_of([&] { return checked.run(); }).starts_with("in.csv:4: "));
    CHECK(error_of([&] { return checked.run(spilling); }).starts_with("row 2 of join(id): "));
}

TEST_CASE("a join goes through disk if its morsels could outgrow the limit") {
    auto const first_error = [](std::size_t repeats) {
        auto const joined = sales() | ps::join(vector<account>(repeats, {3, "c"}), ps::on<"id">, ps::one_to_many);
        ps::run_options const options{.memory_limit = 64 << 20, .threads = 2};
        CHECK(joined.run(options).stages.back().out == repeats);
        return error_of([&] { return (joined | ps::validate(col<"id"> != 3)).run(options); });
    };
    CHECK(first_error(3).starts_with("in.csv:4: "));
    CHECK(first_error(300).starts_with("row 1 of join(id): "));
}

TEST_CASE("checks before a join hold when it spills") {
    auto const checked = sales() | ps::expect(ps::count == 3) | ps::join(accounts(), ps::on<"id">);
    CHECK(error_of([&] { return checked.run(); }).ends_with("but it is 4"));
    CHECK(error_of([&] { return checked.run(spilling); }).ends_with("but it is 4"));
}

TEST_CASE("joins follow each other and nest") {
    auto const known = accounts() | ps::anti_join(accounts("3,x\n"), ps::on<"id">);
    CHECK(written(sales() | ps::semi_join(accounts(), ps::on<"id">) | ps::left_join(known, ps::on<"id">)) ==
          "id,day,name\n1,2024-01-10,a\n3,2024-01-30,\n1,2024-01-01,a\n");
}

TEST_CASE("run-time columns pass on the left") {
    auto const wide = sales() | ps::pivot(ps::by<"id">, ps::across<"day">, ps::count);
    CHECK(written(wide | ps::join(accounts("3,c\n"), ps::on<"id">)) ==
          "id,2024-01-01,2024-01-10,2024-01-20,2024-01-30,name\n3,,,,1,c\n");
}

TEST_CASE("an as-of join needs no key, and counts a tolerance on dates in whole days") {
    using std::chrono::hours;
    vector<rate> rates = {{ps::date(2024, 1, 17), {2}}, {ps::date(2024, 1, 10), {1}}};
    CHECK(written(sales() | ps::join(rates, ps::as_of<"day">())) ==
          "id,day,rate\n1,2024-01-10,[1]\n2,2024-01-20,[2]\n3,2024-01-30,[2]\n");
    CHECK((sales() | ps::join(rates, ps::as_of<"day">(hours(72)))).run().stages.back().out == 2);
    CHECK((sales() | ps::join(rates, ps::as_of<"day">(hours(71)))).run().stages.back().out == 1);
    CHECK(error_of([] { return ps::as_of<"day">(hours(-1)); }) == "the tolerance of as_of cannot be negative");
    rates.push_back(rates[0]);
    for (ps::run_options const& options : {ps::run_options(), spilling})
        CHECK(error_of([&] { return (sales() | ps::join(rates, ps::as_of<"day">())).run(options); }) ==
              "the right side of join(as of day) has a second row with day = 2024-01-17: remove it, or say "
              "ps::one_to_many");
}

} // namespace join_cases
