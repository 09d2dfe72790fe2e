#include "formats.hpp"

namespace test::all_formats::same_result {

vector<cells> const clean = {{"é", "1", "2.5", "true", "2024-01-31 10:00:00"}, {"b", "", "", "", ""}};
string const clean_rows = "é,1,2.5,true,2024-01-31 10:00:00\nb,,,,\n";

string replaced(string text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

struct spelling {
    std::size_t column;
    cells texts;
    cells values; ///< Or only "!" and a part of the error.
    settings options{};
};

void check_column(spelling const& each, ps::bad_row_policy const& bad_rows = {}) {
    auto const with = [&](string const& text) {
        cells made = {"k", "", "", "", ""};
        made[each.column] = text;
        return made;
    };
    vector<cells> rows(each.texts.size());
    std::ranges::transform(each.texts, rows.begin(), with);
    string expected;
    for (string const& value : each.values)
        expected += value.starts_with('!') ? value : fmt::format("{}\n", fmt::join(with(value), ","));
    for (string const& format : formats) {
        CAPTURE(format, each.texts.front(), each.texts.back());
        check_outcome(outcome(format, file_in(format, rows), each.options, bad_rows), expected);
    }
}

TEST_CASE("every reader takes the usual spellings of values") {
    string const ten = "2024-01-31 10:00:00";
    for (spelling const& each : vector<spelling>{
             {0, {"NA", "N/A", "#N/A", "null", "None", "00420"}, {"NA", "N/A", "#N/A", "null", "None", "00420"}},
             {1, {"1e3", "+5", "12.0", " 7 ", "\u22123"}, {"1000", "5", "12", "7", "-3"}},
             {1, {"", "NA", "N/A", "#N/A", "null"}, {"", "", "", "", ""}},
             {3, {"TRUE", "yes", "0", "No"}, {"true", "true", "false", "false"}},
             {4,
              {"2024-01-31T10:00:00", ten, "2024/01/31 10:00", "31 Jan 2024 10:00 AM", "2024/01/31"},
              {ten, ten, ten, ten, "2024-01-31 00:00:00"}},
             {2, {"$5"}, {"!the column's .strip can drop \"$\""}},
             {4, {"45322.5"}, {"!save a spreadsheet's serial numbers as dates"}}})
        check_column(each);
}

TEST_CASE("every reader settles marks and the order of dates from evidence, or names the option") {
    string const july = "2022-07-04 00:00:00";
    for (spelling const& each : vector<spelling>{
             {2, {"1,234", "0.5"}, {"1234.0", "0.5"}},
             {2, {"1,234", "0,5"}, {"1.234", "0.5"}},
             {2, {"1.234", "1.000,5"}, {"1234.0", "1000.5"}},
             {2, {"1 234,5", "1\u00A0000,5", "1'000"}, {"1234.5", "1000.5", "1000.0"}},
             {1, {"12.000", "1.234.567"}, {"12000", "1234567"}},
             {2, {"1,234"}, {"!set .decimal_mark"}},
             {2, {"1,234"}, {"1234.0"}, {.decimal_mark = '.'}},
             {1, {"12.000"}, {"!set .decimal_mark"}},
             {1, {"12.000"}, {"12000"}, {.decimal_mark = ','}},
             {4, {"04/07/2022", "25/07/2022"}, {july, "2022-07-25 00:00:00"}},
             {4, {"7/4/2022", "7/25/2022"}, {july, "2022-07-25 00:00:00"}},
             {4, {"04/07/2022"}, {"!set .date_order"}},
             {4, {"04/07/2022"}, {july}, {.date_order = ps::date_order::day_first}},
             {4, {"04/07/2022", "25/07/2022"}, {"!no month 25"}, {.date_order = ps::date_order::month_first}}})
        check_column(each);
}

TEST_CASE("in every reader, a cell far down that contradicts the top stops the run under any policy") {
    for (spelling each : vector<spelling>{{2, {"0,5", "0.5"}, {"!was taken to be ','"}},
                                          {2, {"2.125", "0,5"}, {"!was taken to be '.'"}},
                                          {4, {"25/07/2022", "07/25/2022"}, {"!earlier dates have the day first"}}}) {
        each.texts.insert(each.texts.begin(), ps::detail::evidence_rows, string(each.texts[0]));
        check_column(each, ps::discard);
    }
}

TEST_CASE("each file has its own spellings") {
    for (string const& format : formats) {
        folder const dir;
        dir.put("1", file_in(format, {{"a", "", "1,234", "", ""}, {"b", "", "0.5", "", ""}}));
        dir.put("2", file_in(format, {{"c", "", "1,234", "", ""}, {"d", "", "0,5", "", ""}}));
        check_outcome(to_csv(rows_in(format, dir / "*"), {}, {.header = false}),
                      "a,,1234.0,,\nb,,0.5,,\nc,,1.234,,\nd,,0.5,,\n");
    }
}

TEST_CASE("every text reader takes any line ends, blank lines and named encodings") {
    for (string const format : {"csv", "json", "jsonl", "xml", "lines"}) {
        CAPTURE(format);
        string const text = file_in(format, clean);
        string const cut = text.substr(0, text.size() - 1);
        for (string const& saved : {text, "\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n"), cut + "\r\n", cut,
                                    replaced(text, "\n", "\r"), replaced(text, "\n", "\n\r\n \n")})
            check_outcome(outcome(format, saved), clean_rows);

        string const latin = replaced(replaced(text, "é", "\xE9"), "ñ", "\xF1");
        string wide = "\xFF\xFE";
        for (char const c : latin) wide += string{c, '\0'};
        check_outcome(outcome(format, latin, {}, ps::discard), "!.encoding");
        check_outcome(outcome(format, latin, {.encoding = "WINDOWS-1252"}), clean_rows);
        check_outcome(outcome(format, wide, {}, ps::discard), format == "xml" ? clean_rows : "!.encoding");
        check_outcome(outcome(format, wide, {.encoding = "UTF-16"}), clean_rows);
        check_outcome(outcome(format, wide, {.encoding = "UTF-16LE"}), clean_rows);

        bool const ends_itself = format == "json" || format == "xml";
        check_outcome(outcome(format, text, {.require_last_line_end = true}), clean_rows);
        check_outcome(outcome(format, cut, {.require_last_line_end = true}, ps::discard),
                      ends_itself ? clean_rows : "!the last line has no line end");
    }
}

TEST_CASE("every reader with names finds them in any order and case") {
    vector<cells> const rows = {{"2024-01-31 10:00:00", "?", "true", "2.5", "1", "é"}, {"", "", "", "", "", "b"}};
    for (string const format : {"csv", "json", "jsonl", "xml", "xlsx"}) {
        CAPTURE(format);
        auto const under = [&](cells const& header) {
            if (format != "csv" && format != "xlsx") return outcome(format, file_in(format, rows, header));
            cells const unused(header.size());
            string const title = record_in(format, {"Title"}), top = record_in(format, header, unused);
            string const text = fmt::format("{}\n{}\n{}\n{}\n", title, top, record_in(format, rows[0], unused),
                                            record_in(format, rows[1], unused));
            return outcome(format, format == "csv" ? text : books::zipped(books::parts_of(text)));
        };
        check_outcome(under({"at", "other", "ok", "x", "n", "año"}), clean_rows);
        check_outcome(under({"AT", "N", "Ok", "X", "n", "AÑO"}), clean_rows);
        if (format != "xml") check_outcome(under({" at ", "other", "ok\u00A0", "x ", " n", "año"}), clean_rows);
        check_outcome(under({"at", "other", "ok", "x", "n", "años"}), "!\"años\"");
    }
}

TEST_CASE("a CSV header that cannot be read is explained") {
    check_outcome(outcome("csv", "Title\na\xF1o;\xF1\n"), "!in:2: byte 2 of the line (0xF1) is not UTF-8");
    check_outcome(outcome("csv", string("n\0,\0x\0\n\0", 8)),
                  "!in:1: the header has a NUL byte; if the file is UTF-16");
    check_outcome(outcome("csv", "\n\"año,b\n1,2\n"), "!in:2: a quote in the header is not closed");
    check_outcome(error_of([] { return from_csv<ps::untyped>("\"a,b\n1,2\n").run(); }),
                  "in.csv:1: a quote in the header is not closed");
    CHECK_THAT(error_of([] { return from_csv<ps::untyped>("x\n1,5\n").run(); }), has("set a .delimiter"));
}

TEST_CASE("blank rows of CSV are counted, unless they are what a row of nulls is written as") {
    auto const done = rows_in("csv", ps::from_memory("Title\n\naño,n,x,ok,at\n\n,,\nb,,,,\n \n")).run();
    CHECK(std::pair(done.read, done.skipped) == std::pair<std::uint64_t, std::uint64_t>(1, 5));
    for (string const text : {"a,b\n,\n1,\n,\n", "a\n\n1\n\n"}) CHECK(to_csv(from_csv<ps::untyped>(text)) == text);
}

TEST_CASE("JSON and XML are written by a date format, and read back under it") {
    using dated = row<field<"day", ps::date>, field<"visits", vector<row<field<"at", optional<ps::timestamp>>>>>>;
    string const table = "day,visits\n2022-07-04,\"[{\"\"at\"\":\"\"2022-07-05 10:30:00\"\"},{\"\"at\"\":null}]\"\n";
    vector<ps::column_options> const columns = {{.date_format = "%d<%m<%Y %H:%M", .name = "visits.at"}};
    ps::json_options const json{.columns = columns, .date_format = "%d/%m/%Y"};
    ps::xml_options const xml{.columns = columns, .date_format = "%d/%m/%Y"};
    string lines;
    string document;
    (from_csv<dated>(table) | ps::write(ps::jsonl(ps::to_memory(lines), json))).run();
    (from_csv<dated>(table) | ps::write(ps::xml(ps::to_memory(document), xml))).run();
    CHECK(lines == R"({"day":"04/07/2022","visits":[{"at":"05<07<2022 10:30"},{"at":null}]})"
                   "\n");
    CHECK_THAT(document, has("<day>04/07/2022</day>") && has("<at>05&lt;07&lt;2022 10:30</at>"));
    CHECK(to_csv(ps::extract<dated>(ps::jsonl(ps::from_memory(lines), json))) == table);
    CHECK(to_csv(ps::extract<dated>(ps::xml(ps::from_memory(document), xml))) == table);
    ps::json_options const counted{.columns = {{.epoch = ps::epoch::seconds, .name = "day"}}};
    CHECK_THAT(
        error_of([&] { return (from_csv<dated>(table) | ps::write(ps::jsonl(ps::to_memory(lines), counted))).run(); }),
        has(".epoch is for reading"));
}

} // namespace test::all_formats::same_result
