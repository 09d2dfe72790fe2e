#include "support/test.hpp"

#include <penstock/tidy.hpp>

#include <array>
#include <chrono>

namespace test::tidying {

using typed = row<field<"name", string>, field<"note", optional<string>>>;

inline ps::pipeline<typed> tidied(vector<typed> const& rows, bool fold_case = false) {
    return rows | ps::tidy<"name", "note">({.fold_case = fold_case});
}

inline string tidied(string const& text, bool fold_case = false) {
    ps::arena memory;
    return string(ps::detail::text_tidier(fold_case)(text, memory).value_or("not UTF-8"));
}

TEST_CASE("tidy gives one spelling to text that looks the same") {
    // The text, its tidy form, and that with the case folded.
    vector<std::array<string, 3>> const cases = {
        {"", "", ""},
        {" \t\u00A0", "", ""},
        {"Acme Ltd", "Acme Ltd", "acme ltd"},
        {" Acme \r\n Ltd ", "Acme Ltd", "acme ltd"},
        {"123456789012345  7", "123456789012345 7", "123456789012345 7"},
        {"\uFEFFAcme\u00A0\u200B\u3000Ltd\u202F", "Acme Ltd", "acme ltd"},
        {"co\u00ADop\u200E", "coop", "coop"},
        {"Zoe\u0308", "Zo\u00EB", "zo\u00EB"},
        {"e\u200B\u0301", "\u00E9", "\u00E9"},
        {"\u212B", "\u00C5", "\u00E5"},
        {"s\u0307\u0323", "\u1E69", "\u1E69"},
        {"\u1112\u1161\u11AB", "\uD55C", "\uD55C"},
        {"\u0958", "\u0915\u093C", "\u0915\u093C"},
        {"Stra\u00DFe", "Stra\u00DFe", "strasse"},
        {"\u03B1\u0345\u0301", "\u1FB4", "\u03AC\u03B9"},
        {"m\u00B2 \u0645\u200C\u0631", "m\u00B2 \u0645\u200C\u0631", "m\u00B2 \u0645\u200C\u0631"},
        {string("a\0b", 3), string("a\0b", 3), string("a\0b", 3)},
        {"caf\xE9", "not UTF-8", "not UTF-8"},
    };
    for (auto const& [text, plain, folded] : cases) {
        CHECK(tidied(text) == plain);
        CHECK(tidied(text, true) == folded);
        CHECK(tidied(plain) == plain);
    }
}

TEST_CASE("tidy finds a flaw at any place in ASCII text") {
    for (std::size_t at = 1; at < 70; ++at) {
        string const left(at, 'a');
        string const right(70 - at, 'z');
        auto const around = [&](char const* middle) { return fmt::format("{}{}{}", left, middle, right); };
        for (char const* const gap : {" ", "  ", "\t", "\u00A0"}) REQUIRE(tidied(around(gap)) == around(" "));
        REQUIRE(tidied(around("Z@["), true) == around("z@["));
        REQUIRE(tidied(left + ' ') == left);
    }
}

TEST_CASE("tidy orders a long run of marks quickly") {
    string text = "x";
    for (char const* const mark : {"\u0301", "\u0323"})
        for (int i = 0; i < 100'000; ++i) text += mark;
    auto const start = std::chrono::steady_clock::now();
    CHECK(tidied(text) == "x" + text.substr(200'001) + text.substr(1, 200'000));
    CHECK(std::chrono::steady_clock::now() - start < std::chrono::seconds(30));
}

TEST_CASE("tidy keeps nulls, and rejects what is not UTF-8") {
    vector<typed> const rows = {{"Zoe\u0308 ", std::nullopt}, {"ZO\u00CB", " "}, {"a", "b  c"}};
    for (auto const& options : schedules())
        CHECK(to_csv(tidied(rows, true), options) == "name,note\nzo\u00EB,\nzo\u00EB,\"\"\na,b c\n");
    vector<typed> const broken = {{"a", "caf\xE9"}};
    CHECK(error_of([&] { return to_csv(tidied(broken)); }).ends_with("column \"note\": the text is not UTF-8"));
}

} // namespace test::tidying
