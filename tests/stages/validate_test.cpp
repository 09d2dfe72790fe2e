#include "support/test.hpp"

namespace test::validation {

using person = row<field<"id", optional<int>>, field<"mail", optional<string>>, field<"age", optional<int>>>;

/// "line rule" for each reject.
string failures(ps::pipeline<person> const& people) {
    std::set<string> reports;
    string rejects;
    for (auto const& options : schedules(ps::divert(ps::csv(ps::to_memory(rejects))))) {
        people.run(options);
        reports.insert(rejects);
    }
    CHECK(reports.size() == 1);
    vector<string> lines;
    for (ps::reject const& r : from_csv<ps::reject>(rejects))
        lines.push_back(fmt::format("{} {}", r[col<"line">].value_or(0), r[col<"rule">]));
    return fmt::format("{}", fmt::join(lines, "; "));
}

ps::pipeline<person> people() {
    return from_csv<person>("id,mail,age\n1,a@example.org,30\n2,nope,200\n2,,17\n1,b@example.org,\n,,\n");
}

TEST_CASE("every failure of a row is reported, and null passes") {
    CHECK(failures(people() | ps::validate(is_email(col<"mail">), ps::all_of(between(col<"age">, 0, 120),
                                                                             between(length(col<"mail">), 5, 99)))) ==
          "3 is_email(mail); 3 between(age, 0, 120); 3 between(length(mail), 5, 99)");
    auto const callables = ps::validate(ps::satisfies<"age">([](int age) { return age >= 18; }),
                                        ps::named("known", [](person const& p) { return p[col<"id">].has_value(); }));
    CHECK(failures(people() | callables) == "4 satisfies(age); 6 known");
}

TEST_CASE("a key is taken only by a row that is kept") {
    CHECK(failures(people() | ps::validate(ps::unique<"id">, col<"age"> < 100)) == "3 age < 100; 5 unique(id)");
}

TEST_CASE("groups of rules") {
    CHECK(failures(people() |
                   ps::validate(
                       ps::named("two", ps::at_least(2, ps::not_null<"id">, ps::not_null<"mail">, ps::not_null<"age">)),
                       ps::when(col<"age"> < 18, ps::not_null<"mail">), ps::any_of(col<"id"> == 1, col<"age"> < 99))) ==
          "3 any_of(id == 1, age < 99); 4 not_null(mail); 6 two");
}

TEST_CASE("warnings count but do not reject") {
    ps::summary const done = (people() | ps::validate(ps::named("adult", ps::warn(col<"age"> >= 18)))).run();
    CHECK(done.stages.at(1) == ps::stage_count{"validate(adult)", 5, 5, 0, {{"adult", "age", true, 1}}});
    CHECK(done.warnings == 1);
}

TEST_CASE("not_null narrows the type") {
    auto const rows = people() | ps::validate(ps::not_null<"id", "age">, ps::discard) | ranges::to_vector;
    static_assert(std::is_same_v<decltype(rows)::value_type,
                                 row<field<"id", int>, field<"mail", optional<string>>, field<"age", int>>>);
    CHECK(rows.size() == 3);
}

TEST_CASE("expect checks the whole table and stops the commit") {
    auto const with_total = [](int total) -> ps::pipeline<person> {
        return people() | ps::expect(ps::count == 5, ps::sum<"age"> == total);
    };
    for (auto const& options : schedules()) {
        CHECK(to_csv(with_total(247) | ps::take(1), options) == "id,mail,age\n1,a@example.org,30\n");
        string out = "old";
        CHECK(error_of([&] {
                  return (with_total(1) | ps::take(1) | ps::write(ps::csv(ps::to_memory(out)))).run(options);
              }) == "expected sum(age) == 1, but it is 247");
        CHECK(out == "old");
    }
    auto const plausible = ps::expect(ps::max<"age">, [](int age) { return age < 150; });
    CHECK_THAT(error_of([&] { return (people() | plausible).run(); }), has("but it is 200"));
}

} // namespace test::validation
