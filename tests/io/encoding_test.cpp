#include "support/test.hpp"

namespace test::encodings {

using word = row<field<"w", string>>;

TEST_CASE("an encoding that would lose characters is refused") {
    for (string const name : {"ASCII//IGNORE", "ASCII//TRANSLIT"})
        CHECK_THAT(error_of([&] { return to_csv(vector<word>{{"é"}}, {}, {.encoding = name}); }),
                   has("would lose characters"));
}

TEST_CASE("a byte order mark is written once") {
    auto const written = [](string const& name, bool bom) {
        return to_csv(vector<word>{}, {}, {.bom = bom, .encoding = name});
    };
    CHECK(written("UTF-16", true) == written("UTF-16", false));
    CHECK(written("UTF-16BE", true) == string("\xFE\xFF\0w\0\n", 6));
}

TEST_CASE("an encoding with a state is carried across blocks, and a character that is cut off is an error") {
    string text = "w\n";
    for (int i = 0; i < 30'000; ++i) text += "日本";
    text += '\n';
    for (string const name : {"ISO-2022-JP", "UTF-7", "SHIFT_JIS"}) {
        string const packed = to_csv(from_csv<word>(text), {}, {.encoding = name});
        CHECK((packed != text && to_csv(from_csv<word>(packed, {.encoding = name})) == text));
    }
    CHECK(error_of([] { return from_csv<word>("w\n\x93", {.encoding = "SHIFT_JIS"}).run(); }) ==
          "in.csv: the text is not SHIFT_JIS at byte 3");
}

} // namespace test::encodings
