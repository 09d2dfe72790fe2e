#include "support/test.hpp"

namespace test::row_stages {

using item = row<field<"k", string>, field<"n", optional<int>>>;

ps::pipeline<item> items() { return from_csv<item>("k,n\n7,1\nx y,\n"); }

TEST_CASE("columns are derived, updated, renamed, selected and dropped") {
    auto const rows = items() | ps::derive<"twice">(col<"n"> * 2) | ps::derive<"tag">("t") |
                      ps::derive<"long">([](item const& r) { return r[col<"k">] + string(20, '!'); }) |
                      ps::update<"k">(length(col<"k">)) | ps::rename<"k", "size"> | ps::drop<"n"> |
                      ps::select<"tag", "size", "twice", "long">;
    CHECK(to_csv(rows) == "tag,size,twice,long\nt,1,2,7!!!!!!!!!!!!!!!!!!!!\nt,3,,x y!!!!!!!!!!!!!!!!!!!!\n");
}

TEST_CASE("a filter drops null, and take keeps the first rows") {
    CHECK(to_csv(items() | ps::filter(col<"n"> < 5)) == "k,n\n7,1\n");
    CHECK(to_csv(items() | ps::take(0)) == "k,n\n");
}

TEST_CASE("a generic lambda borrows text, and expand multiplies rows") {
    auto const words = items() | ps::expand([](auto const& r) {
                           static_assert(std::is_same_v<decltype(r[col<"k">]), std::string_view const&>);
                           return vector{r[col<"k">].substr(0, 1), r[col<"k">]};
                       });
    CHECK((words | ranges::to_vector) == vector<string>{"7", "7", "x", "x y"});
    CHECK(words.run().stages.at(1).added() == 2);
    CHECK(to_csv(items() | ps::expand(col<"n">)) == "value\n1\n");
}

TEST_CASE("cast converts exactly, or the row is bad") {
    auto const cast = items() | ps::cast<"k", int> | ps::cast<"n", ps::decimal<1>>;
    CHECK(to_csv(cast, {ps::discard}) == "k,n\n7,1.0\n");
    CHECK(error_of([&] { return cast.run(); }) == R"(in.csv:3: column "k": "x y" is not an integer)");
    using real = row<field<"x", double>>;
    constexpr auto to_money = ps::cast<"x", ps::decimal<2>>;
    CHECK(to_money(real{4.35})[col<"x">].units() == 435);
    CHECK_THAT(error_of([&] { return to_money(real{8.679}); }), has("more decimals"));
    CHECK(to_money({.round = true})(real{8.679})[col<"x">].units() == 868);
}

TEST_CASE("print aligns a table") {
    string out;
    (from_csv<item>("k,n\n日本語,100\n\"a\x1B\",\nz,1\n") | ps::print({.max_rows = 2, .to = ps::to_memory(out)})).run();
    CHECK(out == "k          n\n------  ----\n日本語   100\na\\x1B   null\n... and 1 more\n");
}

} // namespace test::row_stages
