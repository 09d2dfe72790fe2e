#include "support/test.hpp"

#include <penstock/stages/fill.hpp>
#include <penstock/stages/map_values.hpp>
#include <penstock/stages/skip.hpp>
#include <penstock/stages/split.hpp>
#include <penstock/stages/unpivot_as.hpp>

#include <map>

namespace test::reshaping {

using note = row<field<"id", int>, field<"text", optional<string>>, field<"n", optional<int>>>;

ps::pipeline<note> notes(string const& rows) { return from_csv<note>("id,text,n\n" + rows); }

/// The CSV or the error, if it is the same under every schedule.
template <class Rows>
string outcome(Rows const& rows, ps::bad_row_policy const& policy = {}) {
    std::set<string> found;
    for (auto const& options : schedules(policy)) {
        string text;
        string const problem = error_of([&] { return text = to_csv(rows, options); });
        found.insert(problem == "no error" ? text : problem);
    }
    return fmt::format("{}", fmt::join(found, " OR "));
}

TEST_CASE("skip drops the first rows, and numbers count those that are left") {
    auto const rows = notes("1,a,\n2,b,\n3,c,\n4,d,\n");
    CHECK(outcome(rows | ps::skip(3)) == "id,text,n\n4,d,\n");
    CHECK(outcome(rows | ps::skip(9)) == "id,text,n\n");
    auto const middle = rows | ps::skip(1) | ps::number_rows<"at"> | ps::take(2);
    CHECK(outcome(middle) == "id,text,n,at\n2,b,,1\n3,c,,2\n");
    for (auto const& options : schedules()) {
        auto const stages = middle.run(options).stages;
        CHECK(vector{stages[1].in, stages[1].out, stages[2].out} == vector<std::uint64_t>{3, 2, 2});
    }
}

TEST_CASE("nulls are filled with a value, or from above") {
    auto const rows = notes("1,,\n2,a,5\n1,b,\n2,,\n1,,7\n");
    CHECK(outcome(rows | ps::fill_null<"text">("-") | ps::fill_null<"n">(col<"id">)) ==
          "id,text,n\n1,-,1\n2,a,5\n1,b,1\n2,-,2\n1,-,7\n");
    CHECK(outcome(rows | ps::fill_down<"text", "n">) == "id,text,n\n1,,\n2,a,5\n1,b,5\n2,b,5\n1,b,7\n");
    CHECK(outcome(rows | ps::fill_down<"text", "n">(ps::by<"id">)) == "id,text,n\n1,,\n2,a,5\n1,b,\n2,a,5\n1,b,7\n");
    static_assert(std::is_same_v<decltype(ps::fill_null<"n">(0)(note{})[col<"n">]), int&>);
}

TEST_CASE("split makes columns or a list, and loses no part") {
    auto const rows = notes("1,a::b,1\n2,c,2\n3,,3\n4,\"\",4\n5,\" d :: e::f\",5\n");
    auto const halves = [&](ps::split_options options) { return rows | ps::split<"text", "x", "y">("::", options); };
    string const start = "id,x,y,n\n1,a,b,1\n2,c,,2\n3,,,3\n4,\"\",,4\n";
    CHECK(outcome(halves({})) ==
          R"(in.csv:6: column "text": " d :: e::f" has more than 2 parts; name more columns, or set .keep_rest)");
    CHECK(outcome(halves({}), ps::discard) == start);
    CHECK(outcome(halves({.keep_rest = true, .trim = true})) == start + "5,d,e::f,5\n");
    auto const list = [](optional<string> const& text) {
        return ps::split<"text">(",")(note{1, text, 1})[col<"text">];
    };
    CHECK((list("a,,é,") == vector<string>{"a", "", "é", ""}));
    CHECK((list("") == vector<string>{}));
    CHECK(!list(std::nullopt).has_value());
    CHECK(error_of([] { return ps::split<"text">(""); }) == "split needs a separator that is not empty");
}

TEST_CASE("a value without a mapping is a bad row, unless there is a fallback") {
    auto const rows = notes("1,N,1\n2,,2\n3,X,3\n");
    auto const strict = rows | ps::map_values<"text">({{"N", "North"}});
    CHECK(outcome(strict) ==
          R"(in.csv:4: column "text": "X" has no mapping; add one, or give map_values ps::otherwise)");
    CHECK((rows | ps::map_values<"text">({{"N", "North"}}, ps::discard)).run().bad == 1);
    CHECK(outcome(rows | ps::map_values<"text">({{"S", "South"}, {"N", "North"}}, ps::otherwise(col<"text">)) |
                  ps::map_values<"id">(std::map<int64_t, string>{{2, "two"}}, ps::otherwise(ps::null)) |
                  ps::map_values<"n">(rows | ps::select<"n", "text">)) == "id,text,n\n,North,N\ntwo,,\n,X,X\n");
    CHECK(error_of([] { return ps::map_values<"text">({{"N", "a"}, {"N", "b"}}); }) ==
          R"(map_values has two different values for "N")");
}

TEST_CASE("unpivot gives a row for each declared column") {
    CHECK(outcome(notes("1,a,\n2,b,5\n") | ps::unpivot<"n", "id">(ps::into<"what", "value">)) ==
          "text,what,value\na,n,\na,id,1\nb,n,5\nb,id,2\n");
}

TEST_CASE("unpivot_as takes back a pivot with discovered keys") {
    string const rows = "1,a,3\n1,b,4\n2,b,5\n3,c,6\n";
    CHECK(outcome(notes(rows) | ps::pivot(ps::by<"id">, ps::across<"text">, ps::only<"n">) |
                  ps::unpivot_as<field<"text", string>, field<"n", optional<int>>>() |
                  ps::filter(ps::is_not_null(col<"n">))) == "id,text,n\n" + rows);
}

TEST_CASE("unpivot_as converts the names and cells of any table") {
    using cost = field<"cost", optional<ps::decimal<2>>>;
    auto const melted = [](string const& text, ps::conversion_options const& options = {}) {
        return from_csv<ps::untyped>(text) | ps::unpivot_as<field<"sku", string>, field<"year", int>, cost>(options);
    };
    string const bad = "2023,sku,2024\n1,a,x\n1.5,b,\n";
    CHECK(outcome(melted(bad)) == R"(in.csv:2: column "2024": "x" is not a decimal<2>)");
    CHECK(outcome(melted(bad), ps::discard) == "sku,year,cost\nb,2023,1.50\nb,2024,\n");
    CHECK(outcome(melted("sku,2023\na,$1\n", {.columns = {{.name = "cost", .strip = {"$"}}}})) ==
          "sku,year,cost\na,2023,1.00\n");
    CHECK(outcome(melted("item,2023\na,1\n")) == R"(in.csv:2: there is no column "sku")");
    CHECK(outcome(melted("sku,All\na,1\n")) ==
          R"(in.csv:2: a column's name does not fit "year": "All" is not an integer)");
    CHECK(outcome(melted("sku\na\n")) ==
          R"(in.csv:2: column "*": there is no column to unpivot, so the row would be lost)");
}

} // namespace test::reshaping
