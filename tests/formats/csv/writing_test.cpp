#include "support/test.hpp"

namespace test::csv_writing {

using note = row<field<"n", int>, field<"s", optional<string>>>;

TEST_CASE("null and empty text stay apart, and text is quoted only where it must be") {
    vector<note> const notes = {{1, std::nullopt}, {2, ""},     {3, "a b"},  {4, " a"},
                                {5, "a,b"},        {6, "a\"b"}, {7, "a\nb"}, {8, "=1"}};
    CHECK(to_csv(notes) == "n,s\n1,\n2,\"\"\n3,a b\n4,\" a\"\n5,\"a,b\"\n6,\"a\"\"b\"\n7,\"a\nb\"\n8,=1\n");
    CHECK((from_csv<note>(to_csv(notes)) | ranges::to_vector) == notes);
}

TEST_CASE("for a spreadsheet, formulas are defused and numbers are not") {
    vector<note> const notes = {{-1, "=6*7"}, {2, "-1.5"}, {3, "@a"}, {4, "x;=1"}, {5, " +a"}};
    CHECK(to_csv(notes, {}, {.for_spreadsheet = true}) == "n,s\n-1,'=6*7\n2,-1.5\n3,'@a\n4,\"x;=1\"\n5,\"' +a\"\n");
}

TEST_CASE("output dialects") {
    vector<row<field<"x", double>, field<"d", optional<ps::date>>>> const rows = {{1.5, ps::date(2024, 1, 31)},
                                                                                  {2, std::nullopt}};
    CHECK(to_csv(rows, {},
                 {.bom = true, .crlf = true, .date_format = "%d %b %Y", .decimal_mark = ',', .null_tokens = {"-"}}) ==
          "\xEF\xBB\xBFx,d\r\n\"1,5\",31 Jan 2024\r\n\"2,0\",-\r\n");
    CHECK(to_csv(vector<note>{{1, "é"}}, {}, {.encoding = "LATIN1", .header = false}) == "1,\xE9\n");
    string out;
    (rows | ps::write(ps::csv(ps::to_memory(out, "OUT.TSV")))).run();
    CHECK(out == "x\td\n1.5\t2024-01-31\n2.0\t\n");
}

TEST_CASE("what would not read back is refused") {
    auto const refusal = [](string text, ps::csv_options const& format) {
        return error_of([&] { return to_csv(vector<note>{{1, "fine"}, {2, std::move(text)}}, {}, format); });
    };
    CHECK_THAT(refusal("\xFF", {}), has("row 2 of range: column \"s\": the text is not UTF-8"));
    CHECK_THAT(refusal("a,b", {.quote = 0}), has("cannot be written without a .quote"));
    CHECK_THAT(refusal("NA", {.null_tokens = {"NA"}}), has("read back as null"));
    CHECK_THAT(refusal("€", {.encoding = "LATIN1"}), has("cannot hold"));
}

} // namespace test::csv_writing
