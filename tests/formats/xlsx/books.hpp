#pragma once

#include "support/test.hpp"

#include <penstock/xlsx.hpp>

#include <zip.h>

#include <map>

// Workbooks made by hand, part by part.
namespace test::books {

using parts = std::map<string, string>;

inline string zipped(parts const& files, zip_int32_t method = ZIP_CM_DEFLATE) {
    folder const here;
    zip_t* const zip = zip_open((here / "made").c_str(), ZIP_CREATE, nullptr);
    for (auto const& [name, bytes] : files) {
        auto const index = zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
        zip_set_file_compression(zip, static_cast<zip_uint64_t>(index), method, 1);
    }
    REQUIRE(zip_close(zip) == 0);
    return contents(here / "made");
}

/// One part of a workbook.
inline string unzipped(string const& book, string const& path) {
    ps::detail::excel::archive zip(
        {"book", std::make_unique<ps::detail::memory_reader>(std::make_shared<string>(book))}, {});
    ps::buffer<char> text;
    ps::detail::excel::archive::part(zip, path, true).read_rest(text);
    return string(text.text());
}

/// A workbook with the sheet "S". Styles 1 to 5 are a date, a timestamp, a time, a duration and a number with a unit.
inline parts parts_of(string const& rows, string const& strings = "", string const& properties = "") {
    auto const link = [](char const* id, char const* type, char const* target) {
        return fmt::format(
            R"(<Relationship Id="{}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>)",
            id, type, target);
    };
    return {
        {"_rels/.rels", "<Relationships>" + link("a", "officeDocument", "xl/workbook.xml") + "</Relationships>"},
        {"xl/_rels/workbook.xml.rels", "<Relationships>" + link("a", "worksheet", "/xl/sheet.xml") +
                                           link("b", "styles", "styles.xml") +
                                           link("c", "sharedStrings", "../xl/strings.xml") + "</Relationships>"},
        {"xl/workbook.xml", "<workbook>" + properties + R"(<sheets><sheet name="S" r:id="a"/></sheets></workbook>)"},
        {"xl/styles.xml",
         R"(<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\.m\.yyyy\ h:mm;@"/>)"
         R"(<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;\h"/></numFmts>)"
         R"(<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"><alignment/></xf>)"
         R"(<xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/></cellXfs></styleSheet>)"},
        {"xl/strings.xml", "<sst>" + strings + "</sst>"},
        {"xl/sheet.xml",
         R"(<?xml version="1.0"?><worksheet><dimension ref="A1"/><sheetData>)" + rows + "</sheetData></worksheet>"}};
}

/// Rows from a sketch: ';' ends a row and '|' a cell, and a cell is XML, a number, nothing or else text.
inline string rows_of(string const& sketch) {
    string xml;
    std::istringstream rows(sketch);
    for (string row; std::getline(rows, row, ';');) {
        xml += "<row>";
        std::istringstream cells(row);
        for (string cell; std::getline(cells, cell, '|');) {
            if (cell.empty()) xml += R"(<c s="0"/>)";
            else if (cell[0] == '<') xml += cell;
            else if (cell.find_first_not_of("0123456789.-E") == string::npos) xml += "<c><v>" + cell + "</v></c>";
            else xml += R"(<c t="inlineStr"><is><t>)" + cell + "</t></is></c>";
        }
        xml += "</row>";
    }
    return xml;
}

inline string book_of(string const& sketch) { return zipped(parts_of(rows_of(sketch))); }

/// The rows as CSV, or else the error, which must be the same under every schedule.
template <class Row>
string read(ps::place const& where, ps::xlsx_options const& options = {}, ps::bad_row_policy const& bad_rows = {}) {
    std::set<string> results;
    for (auto const& schedule : schedules(bad_rows)) {
        string text;
        string const problem =
            error_of([&] { return text = to_csv(ps::extract<Row>(ps::xlsx(where, options)), schedule); });
        results.insert(problem == "no error" ? text : problem);
    }
    return fmt::format("{}", fmt::join(results, " OR "));
}

inline ps::place held(string book) { return ps::from_memory(std::move(book), "b.xlsx"); }

} // namespace test::books
