#include "support/test.hpp"

namespace test::aggregates {

using fact = row<field<"g", optional<string>>, field<"c", optional<string>>, field<"u", optional<int64_t>>,
                 field<"v", optional<double>>>;

ps::pipeline<fact> facts(string const& rows) { return from_csv<fact>("g,c,u,v\n" + rows); }

string same_under_all_schedules(ps::task const& task, string const& out, ps::bad_row_policy const& policy) {
    std::set<string> results;
    for (auto const& options : schedules(policy)) {
        string const problem = error_of([&] { return task.run(options); });
        results.insert(problem == "no error" ? out : problem);
    }
    CHECK(results.size() == 1);
    return *results.begin();
}

/// The CSV of a pipeline, or its error.
template <class Rows>
string table(Rows const& rows, ps::bad_row_policy const& policy = {}) {
    string out;
    return same_under_all_schedules(rows | ps::write(ps::csv(ps::to_memory(out))), out, policy);
}

struct bits {
    int64_t all = 0;
    void add(int64_t value) { all |= value; }
    void merge(bits const& other) { all |= other.all; }
    int64_t result() const { return all; }
};

TEST_CASE("groups come in first-seen order, and null is a key") {
    CHECK(table(facts("b,x,4,\n,y,,\nb,z,1,2\na,,2,9\nb,x,,4\n") |
                ps::group_by(ps::by<"g">, ps::count, ps::as<"n">(ps::count_of<"u">), ps::sum<"u">, ps::mean<"v">,
                             ps::as<"least">(ps::min<"c">), ps::as<"most">(ps::max<"v">),
                             ps::as<"first">(ps::first<"v">), ps::as<"last">(ps::last<"u">),
                             ps::as<"kinds">(ps::count_distinct<"c">), ps::as<"bits">(ps::aggregate<"u">(bits{})))) ==
          "g,count,n,u,v,least,most,first,last,kinds,bits\nb,3,2,5,3.0,x,4.0,2.0,1,2,5\n,1,0,0,,y,,,,1,0\na,1,1,2,9.0,,"
          "9.0,9.0,2,0,2\n");
}

TEST_CASE("sums and spreads do not depend on the order of rows") {
    auto const sums = ps::group_by(ps::by<>, ps::sum<"u">, ps::sum<"v">, ps::as<"sd">(ps::stddev<"v">));
    CHECK(table(facts("a,,9223372036854775807,1e100\na,,1,1\na,,-2,-1e100\n") | sums) ==
          "u,v,sd\n9223372036854775806,1.0,1e+100\n");
    CHECK(table(facts("a,,,1000000000001\na,,,1000000000002\na,,,1000000000003\n") | sums) ==
          "u,v,sd\n0,3000000000006.0,1.0\n");
    CHECK(table(facts("a,,9223372036854775807,\na,,1,\n") | sums) == "sum(u) for the total: it overflows 64 bits");
    CHECK(table(facts("") | sums) == "u,v,sd\n0,0.0,\n");
}

TEST_CASE("a pivot with discovered keys is sorted on both axes") {
    auto const sums = [](int limit) {
        return ps::pivot(ps::by<"g">, ps::across<"c">, ps::sum<"u">, ps::sum<"v">, ps::fill(0), ps::totals,
                         ps::max_columns(limit));
    };
    CHECK(table(facts("q,y,6,1\np,x,4,\n") | sums(4)) ==
          "g,u_x,u_y,u_All,v_x,v_y,v_All\np,4,0,4,0.0,0.0,0.0\nq,0,6,6,0.0,1.0,1.0\nAll,4,6,10,0.0,1.0,1.0\n");
    CHECK(table(facts("") | sums(4)) == "g,u_All,v_All\n");
    CHECK_THAT(table(facts("q,y,6,1\np,x,4,\n") | sums(3)), has("more than 3 columns"));
    CHECK_THAT(table(facts("All,y,6,1\n") | sums(4)), has("also the label of the totals"));
    CHECK_THAT(table(facts("a,null,1,1\na,,1,1\n") | sums(4)), has("two columns would be named \"u_null\""));
}

TEST_CASE("different keys with nulls get different columns") {
    CHECK(table(facts(",S,1,1\n,L,1,2\n") |
                ps::pivot(ps::by<"u">, ps::across<"g">, ps::across<"c">, ps::mean<"v">, ps::totals_as<"Total">)) ==
          "u,null_L,null_S,Total\n1,2.0,1.0,1.5\n,2.0,1.0,1.5\n");
}

TEST_CASE("declared keys are ordinary columns, and others are bad rows") {
    auto const wide = ps::pivot(ps::by<"g">, ps::across<"c", "tea", "cake">, ps::only<"u">) |
                      ps::derive<"both">(col<"tea"> + col<"cake">);
    CHECK(table(facts("east,cake,1,\neast,tea,2,\nwest,tea,3,\nwest,jam,3,\n") | wide, ps::discard) ==
          "g,tea,cake,both\neast,2,1,3\nwest,3,,\n");
    CHECK(table(facts("east,tea,2,\nwest,jam,3,\n") | wide) ==
          R"(in.csv:3: column "c": "jam" is not one of the pivot's keys (tea, cake))");
    CHECK(table(facts("east,tea,2,\neast,tea,8,\n") | wide) ==
          R"(only(u) for g = "east", c = "tea": there are 2 values; choose an aggregate such as ps::sum)");
    CHECK(table(facts("east,tea,2,\neast,tea,8,\n") | ps::pivot(ps::by<"g">, ps::across<"c", "tea">, ps::sum<"u">,
                                                                ps::count)) == "g,u_tea,count_tea\neast,10,2\n");
    CHECK_THAT(table(facts("") | ps::pivot(ps::by<"g">, ps::across<"c">, ps::count, ps::fill(0.5))),
               has("fill value does not fit"));
}

TEST_CASE("a pivot agrees with pandas") {
    folder const dir;
    std::mt19937_64 random(6);
    string rows;
    for (int i = 0; i < 600; ++i) {
        auto const bits = random();
        rows += fmt::format("g{},c{},{},{}\n", bits % 25, bits / 25 % 6, bits / 150 % 9,
                            static_cast<double>(bits >> 44) / 7);
    }
    dir.put("in.csv", "g,c,u,v\n" + rows);
    dir.put("out.csv",
            table(facts(rows) | ps::pivot(ps::by<"g">, ps::across<"c">, ps::totals, ps::as<"sum">(ps::sum<"v">),
                                          ps::count, ps::as<"mean">(ps::mean<"v">), ps::as<"min">(ps::min<"v">),
                                          ps::as<"max">(ps::max<"v">), ps::as<"std">(ps::stddev<"v">),
                                          ps::as<"median">(ps::median<"v">), ps::as<"quantile">(ps::quantile<"v">(0.9)),
                                          ps::as<"first">(ps::first<"v">), ps::as<"last">(ps::last<"v">),
                                          ps::as<"nunique">(ps::count_distinct<"u">))));
    CHECK(std::system(fmt::format("'{}' -B '{}/stages/same_as_pandas.py' '{}'", PYTHON, TESTS_DIR, dir / "").c_str()) ==
          0);
}

} // namespace test::aggregates
