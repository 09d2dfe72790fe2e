#include "support/test.hpp"

#include <penstock/xml.hpp>

#include <bit>

namespace test::xml_writing {

template <class Rows>
string to_xml(Rows const& rows, ps::xml_options const& options = {}, ps::run_options const& schedule = {}) {
    string text;
    (rows | ps::write(ps::xml(ps::to_memory(text), options))).run(schedule);
    return text;
}

struct dice {
    std::mt19937_64 next{2024}; // NOLINT(cert-msc51-cpp)

    int64_t below(int64_t limit) { return static_cast<int64_t>(next() % static_cast<std::uint64_t>(limit)); }
    template <class T>
    optional<T> maybe(T value) {
        return below(4) == 0 ? std::nullopt : optional(std::move(value));
    }
    string text() {
        static vector<string> const parts = {"a",  "B",   " ", "\t", "\n", "\r",    "<",      ">",   "&", "\"",
                                             "'",  "]]>", "é", "価", "😀", "×",     "\uFFFD", "NA",  "1", "_x0041_",
                                             "_x", "_",   ".", "@",  ":",  "#text", "xmlns",  "item"};
        string made;
        for (int64_t left = below(5); left > 0; --left) made += parts[below(std::ssize(parts))];
        return made;
    }
    vector<optional<string>> texts() {
        vector<optional<string>> made(below(3));
        for (auto& each : made) each = maybe(text());
        return made;
    }
};

using part = row<field<"@id", optional<string>>, field<"#text", optional<string>>, field<"sizes", vector<vector<int>>>>;
using everything = row<field<"bool", bool>, field<"small", std::int8_t>, field<"large", std::uint64_t>,
                       field<"@signed", optional<int64_t>>, field<"float", float>, field<"double", double>,
                       field<"decimal", ps::decimal<3>>, field<"date", ps::date>, field<"timestamp", ps::timestamp>,
                       field<"instant", ps::instant>, field<"bytes", optional<ps::bytes>>,
                       field<"2 words", optional<string>>, field<"told", optional<optional<string>>>,
                       field<"part", optional<part>>, field<"part.sizes", string>, field<"parts", vector<part>>,
                       field<"texts", optional<vector<optional<string>>>>, field<"@list", vector<optional<string>>>>;

TEST_CASE("Every cell type survives XML") {
    dice roll;
    auto const a_part = [&] {
        return part{roll.maybe(roll.text()), roll.maybe(roll.text()),
                    vector(roll.below(3), vector<int>(roll.below(3), 7))};
    };
    auto const micros = [&] { return roll.below(4'000'000'000'000'000) - 2'000'000'000'000'000; };
    vector<everything> rows;
    while (rows.size() < 300)
        rows.push_back({roll.below(2) == 0, static_cast<std::int8_t>(roll.next()), roll.next(),
                        roll.maybe(static_cast<int64_t>(roll.next())), static_cast<float>(micros()) / 7,
                        std::bit_cast<double>(roll.next() & ~(1ULL << 52)), ps::decimal<3>::from_units(micros()),
                        ps::date::from_days(roll.below(50'000)), ps::timestamp::from_micros(micros()),
                        ps::instant::from_micros(micros()), roll.maybe(ps::bytes{string(roll.below(4), '\0')}),
                        roll.maybe(roll.text()), roll.maybe(roll.maybe(roll.text())), roll.maybe(a_part()), roll.text(),
                        vector(roll.below(3), a_part()), roll.maybe(roll.texts()), roll.texts()});
    string const text = to_xml(rows);
    for (ps::run_options const& schedule : schedules()) {
        CHECK((to_xml(rows, {}, schedule) == text));
        auto const read = ps::extract<everything>(ps::xml(ps::from_memory(text), {.sample_size = 0}));
        CHECK(((read.rows(schedule) | ranges::to_vector) == rows));
    }
}

TEST_CASE("Any column name survives XML") {
    dice roll;
    for (int round = 0; round < 30; ++round) {
        std::set<string> names{"\x01", "row", "@xmlns", "_x_", "@", "xml:space"};
        while (names.size() < 25)
            names.insert((roll.below(3) == 0 ? "@" : "") + roll.text() + (round % 2 == 0 ? "z" : ""));
        names.erase("");
        names.erase("#text");
        string header;
        string values;
        // Attributes come back first.
        for (bool const attributes : {true, false}) {
            for (string const& name : names) {
                if (name.starts_with('@') != attributes) continue;
                header += header.empty() ? "\"" : ",\"";
                for (char const c : name) header += string(c == '"' ? 2 : 1, c);
                header += '"';
                values += fmt::format("{}v{}", values.empty() ? "" : ",", values.size());
            }
        }
        auto const table = from_csv<ps::untyped>(fmt::format("{}\n{}\n", header, values), {.delimiter = ','});
        CHECK(to_csv(ps::extract<ps::untyped>(ps::xml(ps::from_memory(to_xml(table))))) == to_csv(table));
    }
}

using note = row<field<"@id", optional<string>>, field<"größe (m)", optional<string>>,
                 field<"tags", optional<vector<optional<string>>>>>;

TEST_CASE("ElementTree reads what is written") {
    dice roll;
    vector<note> rows;
    while (rows.size() < 300)
        rows.push_back({roll.maybe(roll.text()), roll.maybe(roll.text()), roll.maybe(roll.texts())});
    string expected;
    ps::arena memory;
    for (note const& each : rows)
        expected += ps::detail::text_of(ps::detail::codec<note>::store(ps::detail::codec<note>::borrow(each), memory),
                                        ps::detail::codec<note>::describe()) +
                    '\n';
    folder const here;
    string const command = fmt::format("'{}' '{}/formats/xml/element_tree.py' '{}' '{}'", PYTHON, TESTS_DIR,
                                       here.put("in.xml", to_xml(rows)), here / "out");
    REQUIRE(std::system(command.c_str()) == 0);
    CHECK((contents(here / "out") == expected));
}

TEST_CASE("The shape of written XML") {
    vector<note> const rows{{"1", "é <", vector<optional<string>>{"a", std::nullopt}}};
    string const marks = R"( xmlns:ps="urn:penstock:xml:1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">)";
    string const body = R"(id="1"><größe_x0020__x0028_m_x0029_>é &lt;</größe_x0020__x0028_m_x0029_>)"
                        R"(<tags ps:list="true"><item>a</item><item xsi:nil="true"/></tags>)";
    string const top = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    CHECK(to_xml(rows) == top + "<rows" + marks + "\n  <row " + body + "</row>\n</rows>\n");
    ps::xml_options const named{.namespaces = {{"p", "urn:p"}}, .records = "feed/list/p:entry"};
    CHECK(to_xml(rows, named) ==
          top + "<feed xmlns:p=\"urn:p\"" + marks + "<list>\n  <p:entry " + body + "</p:entry>\n</list></feed>\n");
    CHECK(ps::write(ps::xml())(rows[0]).data == to_xml(rows));
    for (ps::xml_options const& options : {named, {.records = "entry"}, {.encoding = "UTF-16"}, {.encoding = "CP1252"}})
        for (vector<note> const& table : {rows, {}})
            CHECK(((ps::extract<note>(ps::xml(ps::from_memory(to_xml(table, options)), options)) | ranges::to_vector) ==
                   table));
}

TEST_CASE("Untyped XML keeps its nesting when it is written again") {
    string const text = "<t><r><k u='m'>1</k><k><v>2</v><v>3</v></k></r></t>";
    string const written = to_xml(ps::extract<ps::untyped>(ps::xml(ps::from_memory(text))));
    CHECK_THAT(
        written,
        has(R"(<k ps:list="true"><item u="m">1</item><item><v ps:list="true"><item>2</item><item>3</item></v></item></k>)"));
    CHECK(to_xml(ps::extract<ps::untyped>(ps::xml(ps::from_memory(written)))) == written);
}

TEST_CASE("What XML cannot hold is refused") {
    auto const problem = [](string const& text, ps::xml_options const& options = {}) {
        return error_of([&] { return to_xml(vector<note>{{"1", text, std::nullopt}}, options); });
    };
    CHECK_THAT(problem("a\x07"), has("column \"größe (m)\": XML cannot hold the character U+0007"));
    CHECK_THAT(problem("\uFFFF"), has("U+FFFF"));
    CHECK_THAT(problem("\xFF"), has("not UTF-8"));
    CHECK_THAT(problem("", {.decimal_mark = ','}), has("are for reading"));
    CHECK_THAT(problem("", {.namespaces = {{"a b", "urn:p"}}}), has("the prefix \"a b\""));
}

} // namespace test::xml_writing
