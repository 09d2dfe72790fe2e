#include "support/test.hpp"

namespace test::policies {

using item = row<field<"k", string>, field<"n", int>>;
constexpr char const* mixed = "k,n\na,1\nb,x\n\n\"c\r\nc\",-1\r\n=d,y\ne,2\n";

ps::pipeline<item> checked(string text, ps::csv_options options = {}) {
    return from_csv<item>(std::move(text), std::move(options)) | ps::validate(col<"n"> > 0, col<"n"> != -1);
}

TEST_CASE("the default policy stops at the first bad row in input order") {
    for (auto const& options : schedules()) {
        CHECK(error_of([&] { return checked(mixed).run(options); }) ==
              R"(in.csv:3: column "n": "x" is not an integer)");
        CHECK(error_of([&] { return checked("k,n\na,0\nb,x\n").run(options); }) ==
              R"(in.csv:2: column "n": 0 breaks the rule n > 0)");
    }
}

TEST_CASE("diverted rows are reported, counted and saved") {
    string rejects;
    string originals;
    for (auto const& options :
         schedules(ps::divert(ps::csv(ps::to_memory(rejects)), {.originals = ps::to_memory(originals)}))) {
        string out;
        ps::summary const done = (checked(mixed) | ps::write(ps::csv(ps::to_memory(out)))).run(options);
        CHECK(out == "k,n\na,1\ne,2\n");
        CHECK(originals == "k,n\nb,x\n\"c\r\nc\",-1\r\n=d,y\n");
        vector<string> lines;
        for (ps::reject const& r : from_csv<ps::reject>(rejects))
            lines.push_back(fmt::format("{}:{} {} [{}] {} {}", r[col<"source">], r[col<"line">].value_or(0),
                                        r[col<"column">], r[col<"rule">], r[col<"value">], r[col<"record">]));
        CHECK(lines == vector<string>{"in.csv:3 n [type] x b,x", "in.csv:5 n [n > 0] -1 \"c\r\nc\",-1",
                                      "in.csv:5 n [n != -1] -1 \"c\r\nc\",-1", "in.csv:7 n [type] y '=d,y"});
        CHECK(fmt::format("{}", done) == "5 read, 2 written, 3 bad, 1 skipped\n"
                                         "        in        out        bad    dropped  stage\n"
                                         "         5          3          2          0  extract csv(in.csv)\n"
                                         "                                               2 failed: type of n\n"
                                         "         3          2          1          0  validate(n > 0, n != -1)\n"
                                         "                                               1 failed: n > 0\n"
                                         "                                               1 failed: n != -1\n"
                                         "         2          2          0          0  write csv(memory)");
    }
}

TEST_CASE("budgets fail the run, and the rejects are kept") {
    string rejects;
    for (auto const& options : schedules(ps::divert(ps::csv(ps::to_memory(rejects)), {.max_rows = 1}))) {
        rejects.clear();
        CHECK(error_of([&] { return checked(mixed).run(options); }) ==
              R"(in.csv:5: column "n": -1 breaks the rule n > 0; that is more bad rows than the .max_rows of 1)");
        CHECK(from_csv<ps::reject>(rejects).run().read == 3);
    }
    CHECK(checked(mixed).run({ps::discard({.max_rows = 3, .max_share = 0.6})}).bad == 3);
    CHECK(error_of([] { return to_csv(checked(mixed), {ps::discard({.max_share = 0.5})}); }) ==
          "3 of 5 rows are bad, more than the .max_share of 0.5");
}

TEST_CASE("a source or stage can have its own policy") {
    CHECK_THAT(error_of([] { return checked(mixed, {.bad_rows = ps::discard}).run(); }), has("in.csv:5: "));
    CHECK((from_csv<item>("k,n\na,0\nb,1\n") | ps::validate(col<"n"> > 0, ps::discard)).run().bad == 1);
    CHECK_THAT(error_of([] { return checked(mixed, {.bad_rows = ps::stop}).run({ps::discard}); }), has("in.csv:3: "));
}

TEST_CASE("one wholly bad file among good ones stops any policy") {
    folder const dir;
    auto const job = ps::extract<row<field<"k", string>, field<"n", int>>>(ps::csv(dir / "*"));
    dir.put("1", "k,n\na,1\nb,x\n");
    dir.put("3", "k,n\nc,y\n");
    CHECK(job.run({ps::discard}).bad == 2);
    for (string const name : {"4", "2", "0"}) {
        string const path = dir.put(name, "k,n\n1,a\n2,b\n");
        for (auto const& options : schedules(ps::discard))
            CHECK(error_of([&] {
                      return job.run(options);
                  }).starts_with(fmt::format("every row of {0} is bad (2 in all); the first: {0}:2: ", path)));
    }
}

TEST_CASE("an input whose every row is bad stops any policy") {
    for (auto const& options : schedules(ps::discard))
        CHECK(error_of([&] { return checked("k,n\na,x\nb,0\n").run(options); }) ==
              R"(every row of the input is bad (2 in all); the first: in.csv:2: column "n": "x" is not an integer)");
    CHECK(checked("k,n\n").run().read == 0);
}

TEST_CASE("nothing after the row that take stops at counts") {
    for (auto const& options : schedules(ps::discard)) {
        ps::summary const done = (checked("k,n\na,0\nb,1\nc,2\n\nd,0\ne,x\nf,3\n\"open") | ps::take(2)).run(options);
        CHECK(done.read == 3);
        CHECK(done.bad == 1);
        CHECK(done.skipped == 0);
        CHECK(done.stages.at(1).out == 2);
    }
    for (auto const& options : schedules()) CHECK(to_csv(checked(mixed) | ps::take(1), options) == "k,n\na,1\n");
}

TEST_CASE("after an aggregate a reject holds the current row") {
    string rejects;
    (checked("k,n\na,1\nb,2\nb,3\n") | ps::group_by(ps::by<"k">, ps::count) |
     ps::validate(ps::named("single", col<"count"> == 1, "it repeats")))
        .run({ps::divert(ps::csv(ps::to_memory(rejects)))});
    CHECK_THAT(
        rejects,
        has(R"x("group_by(k, count)",2,validate(single),count,single,2,it repeats,"{""k"":""b"",""count"":2}")x"));
}

} // namespace test::policies
