#include "formats.hpp"

// Inputs on which a fast path, a morsel's edge or a library's silence could change the result.
namespace test::all_formats::odd_input {

using namespace books;

string book_with(string const& cell, string const& format_code = "0") {
    parts all = parts_of(record_in("xlsx", names) + "<row>" + cell + "</row>");
    all["xl/styles.xml"] = "<s><numFmts><numFmt numFmtId='164' formatCode='" + format_code +
                           "'/></numFmts><cellXfs><xf numFmtId='164'/></cellXfs></s>";
    return zipped(all);
}

TEST_CASE("spaces around a workbook's number are no part of it") {
    check_outcome(outcome("xlsx", book_with("<c><v> 5 </v></c><c><v> </v></c>")), "5,,,,\n");
}

TEST_CASE("all letters of a cell's address count, in any case") {
    check_outcome(outcome("xlsx", book_with(R"(<c r="A2"><v>1</v></c><c r="Bq2"><v>7</v></c>)")), "1,,,,\n");
}

TEST_CASE("a unit without quotes does not make a number format a date's") {
    check_outcome(outcome("xlsx", book_with("<c><v>1</v></c><c><v>7</v></c>", "#,##0 USD")), "1,7,,,\n");
}

TEST_CASE("a byte that is not UTF-8 stops JSON Lines, also outside a string") {
    string const good = file_in("jsonl", {{"a", "", "", "", ""}});
    check_outcome(outcome("jsonl", good + "\xEF\x84\xDD\n" + good, {}, ps::discard),
                  "!in:2: the byte 0xEF is not UTF-8");
}

TEST_CASE("all of a CSV header must be UTF-8, wherever it starts") {
    for (string const text : {"\n\xE9,b\n1,2\n", "\"a\n\xE9\",b\n1,2\n"})
        CHECK_THAT(error_of([&] { return from_csv<ps::untyped>(text).run(); }),
                   has("in.csv:2: byte 1 of the line (0xE9)"));
}

TEST_CASE("text after a JSON record is not blamed on the record") {
    // The escaped key keeps the record off the fast path.
    check_outcome(outcome("json", R"([{"a\u00F1o":"a"}ZZ])"), "!in:1 ([1]): malformed JSON: expected \",\" or \"]\"");
}

TEST_CASE("an unknown entity is refused inside another, in an attribute") {
    check_outcome(outcome("xml", "<!DOCTYPE t SYSTEM 't.dtd' [<!ENTITY a 'x&b;'>]><t><r año='&a;'/></t>"),
                  "!the entity \"b\" is not defined");
}

} // namespace test::all_formats::odd_input
