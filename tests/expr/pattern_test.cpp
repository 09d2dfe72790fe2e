#include "support/test.hpp"

#include <penstock/expr/text_pattern.hpp>

namespace test::patterns {

struct maker {
    std::mt19937 next{11}; // NOLINT(cert-msc51-cpp)

    string one_of(vector<string> const& choices) { return choices[next() % choices.size()]; }

    string pattern(int depth) {
        static vector<string> const sets{"a", "a",    "b",     "1",    ".",     "\\d", "\\S",      "\\w", "\\.",
                                         " ", "[ab]", "[^a ]", "[]a]", "[\\]]", "-",   "[a-b\\d]", "\\s", "\\b"};
        static vector<string> const repeats{"", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,}", "*+"};
        string made;
        for (auto count = next() % 4; count > 0; --count) {
            if (depth > 0 && next() % 3 == 0) {
                made += one_of({"(", "(", "(?:", "(?<n>"});
                made += pattern(depth - 1);
                made += one_of({")", ")", ")", ")?", ")?", ")*"});
            } else {
                made += one_of(sets);
                if (!made.ends_with("\\b")) made += one_of(repeats);
            }
        }
        return next() % 5 == 0 ? made + "|" + pattern(depth) : made;
    }
};

/// Whether `text` matches, and where each group lies in it.
string outcome(ps::detail::text_pattern<> const& pattern, std::size_t groups, string const& text) {
    if (!pattern.matches(text)) return "no match";
    string made;
    for (std::size_t i = 0; i < groups; ++i) {
        auto const group = pattern.group(i);
        made += group ? fmt::format("{}+{} ", group->data() - text.data(), group->size()) : "none ";
    }
    return made;
}

TEST_CASE("The fast path of patterns finds what the full matcher finds") {
    maker random;
    int matched = 0;
    for (int i = 0; i < 1500; ++i) {
        string spelt = random.one_of({"", "", "^"});
        spelt += random.pattern(2);
        spelt += random.one_of({"", "", "$"});
        ps::detail::text_pattern<> const fast(spelt);
        ps::detail::text_pattern<> const full("(?#a comment is not simple)" + spelt);
        std::size_t const groups = fast.group_names().size();
        for (int k = 0; k < 30; ++k) {
            string text;
            for (int size = k % 6; size > 0; --size) text += "aaabb1 .]-\n"[random.next() % 11];
            string const wanted = outcome(full, groups, text);
            string const found = outcome(fast, groups, text);
            if (found != wanted) FAIL(spelt << " on \"" << text << "\": " << found << ", not " << wanted);
            matched += wanted != "no match" ? 1 : 0;
        }
    }
    CHECK(matched > 3000);
}

TEST_CASE("A simple pattern with many ways to try is left to the full matcher") {
    ps::detail::text_pattern<> const pattern("(?:a*a*b|(a*)c)");
    string const text = string(100, 'a') + "c";
    CHECK(outcome(pattern, 1, text) == "0+100 ");
    CHECK(outcome(pattern, 1, text + "c") == "no match");
}

} // namespace test::patterns
