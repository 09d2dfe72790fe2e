#include "support/test.hpp"

#include <penstock/xml.hpp>

namespace test::xml_reading {

using pair = row<field<"a", string>, field<"n", optional<int64_t>>>;

template <class Row>
ps::pipeline<Row> from_xml(string text, ps::xml_options options = {}) {
    return ps::extract<Row>(ps::xml(ps::from_memory(std::move(text), "in.xml"), std::move(options)));
}

/// Delivers a few bytes at a time, as a pipe may.
struct trickle final : ps::place_kind {
    struct stream final : ps::byte_reader {
        std::string_view rest;

        explicit stream(std::string_view text) : rest(text) {}
        std::size_t read(char* into, std::size_t most) override {
            std::size_t const count = rest.copy(into, std::min(most, 3 + rest.size() / 100));
            rest.remove_prefix(count);
            return count;
        }
    };
    string text;

    explicit trickle(string bytes) : text(std::move(bytes)) {}
    string name() const override { return "in.xml"; }
    ps::input_series read(ps::cancellation const&) const override {
        return [this, opened = false]() mutable -> optional<ps::input> {
            if (std::exchange(opened, true)) return std::nullopt;
            return ps::input{name(), std::make_unique<stream>(text)};
        };
    }
};

/// The rows as CSV, or the error. It is the same under every schedule, from a file or a stream.
template <class Row>
string outcome(string const& text, ps::xml_options const& options = {}) {
    std::set<string> all;
    for (ps::run_options const& schedule : schedules()) {
        for (auto const& rows : {from_xml<Row>(text, options), ps::extract<Row>(ps::xml(trickle(text), options))}) {
            string csv;
            string const problem =
                error_of([&] { return csv = to_csv(rows, schedule, {.header = std::is_same_v<Row, ps::untyped>}); });
            all.insert(problem == "no error" ? csv : problem);
        }
    }
    return fmt::format("{}", fmt::join(all, " OR "));
}

struct example {
    string text;
    string expected;
    ps::xml_options options{};
};

/// Each is read once whole in the sample, and once with a sample of one record.
template <class Row>
void check(vector<example> const& examples, bool also_unsampled = true) {
    for (example each : examples) {
        INFO(each.text.substr(0, 300));
        CHECK(outcome<Row>(each.text, each.options) == each.expected);
        each.options.sample_size = 0;
        if (also_unsampled) CHECK(outcome<Row>(each.text, each.options) == each.expected);
    }
}

string utf16(string const& ascii) {
    string wide = "\xFF\xFE";
    for (char const c : ascii) wide += string{c, '\0'};
    return wide;
}

string const two = "<r><a>x</a><n>1</n></r>\n<r><n>2</n><other><a>no</a></other><a>y</a></r>";
string const xsi = " xmlns:i='http://www.w3.org/2001/XMLSchema-instance'";

TEST_CASE("XML as people save it gives the same rows") {
    string const rows = "x,1\ny,2\n";
    check<pair>({
        {"<t>" + two + "</t>", rows},
        {"\xEF\xBB\xBF<?xml version='1.0'?>\r\n<!-- note --><?sheet x?><t>\r\n" + two + "</t>\r\n\r\n", rows},
        {utf16("<t>" + two + "</t>"), rows},
        {"<t><r><a>\n  x\n</a><n> 1 </n></r><r><a><![CDATA[y]]></a><n>&#50;<!-- two --></n></r></t>", rows},
        {"<t><r A='x' N='1'/><r N='2' A='y'/></t>", rows},
        {"<t xmlns='urn:t'>" + two + "</t>", rows},
        {"<p:t xmlns:p='urn:t'><p:r><p:a>x</p:a><p:n>1</p:n></p:r><r xmlns='urn:t'><a>y</a><n>2</n></r></p:t>",
         rows,
         {.records = "r"}},
        {"<!DOCTYPE t [<!ENTITY e 'x'><!ENTITY two '<r><a>y</a><n>2</n></r>'>]><t><r><a>&e;</a><n>1</n></r>&two;</t>",
         rows},
        {"<!DOCTYPE t SYSTEM 't.dtd'><t><r a='&#120;' n='1' b='&amp;'/><r a='y' n='2'/></t>", rows},
        {"<?xml version='1.0' encoding='ISO-8859-1'?><t><r><a>\xE9</a><n/></r></t>", "é,\n"},
        {"<?xml version='1.0' encoding='windows-1252'?><t><r><a>\x80</a><n/></r></t>", "€,\n", {.encoding = "CP1252"}},
        {"<t" + xsi + "><r><a/><n i:nil='true'/></r><r><a>NA</a><n>NA</n></r><r><a>z</a></r></t>", "\"\",\nNA,\nz,\n"},
        {"<t><r><a>x</a></r><r><a>y</a><n>2</n></r></t>", "x,\ny,2\n"},
        {"<t><r><a>one <b>two</b> three</a><n/></r></t>", "one two three,\n"},
        {"<t xml:space='preserve'><r><a> x</a><n> 1</n></r></t>", "\" x\",1\n"},
        {"<t><r><a> x</a><n> 1</n></r></t>", "\" x\",1\n", {.trim = false}},
        {"<t/>", ""},
    });
}

TEST_CASE("XML records are found by name or path") {
    string const text = "<t><title>T</title><new><r><a>x</a><n>1</n></r></new><old><r><a>y</a></r></old><none/></t>";
    check<pair>({
        {text, "x,1\ny,\n", {.records = "r"}},
        {text, "x,1\n", {.records = "new/r"}},
        {text, "x,1\n", {.records = "new.r"}},
        {text, "x,1\n", {.records = "/t/new/r"}},
        {text, "", {.records = "none/r"}},
        {"<t>\n</t>", "", {.records = "r"}},
        {"<r><a>x</a><n>1</n></r>", "x,1\n", {.records = "r"}},
        {text,
         R"(in.xml: no element matches the .records "/new/r"; found "t", "title", "new", "r", "a", "n", "old", "none")",
         {.records = "/new/r"}},
        {"<t><r><a>x</a><n/></r>\n<total/></t>",
         R"(in.xml:2: the root holds both "r" and "total" elements; say with .records which are rows)"},
        {"<t><r><a>x</a><n/>\n<r><a>y</a></r></r></t>",
         R"(in.xml:2: this "r" lies inside another, so it is not a row; declare it as a column, or to step over it, give .records a path such as "parent/r")",
         {.records = "r"}},
    });
}

TEST_CASE("XML namespaces tell columns apart") {
    using titled = row<field<"title", optional<string>>, field<"m:title", string>>;
    check<titled>({
        {"<t xmlns:m='urn:m'><r><m:title>1</m:title><title>2</title></r><r><m:title>3</m:title></r></t>", "2,1\n,3\n"},
        {"<t xmlns:q='urn:m' xmlns:m='urn:other'><r><m:title>0</m:title><q:title>1</q:title><title>2</title></r></t>",
         "2,1\n",
         {.namespaces = {{"m", "urn:m"}}}},
    });
}

TEST_CASE("XML paths, attributes, nested rows and lists") {
    using price = row<field<"@unit", optional<string>>, field<"#text", ps::decimal<2>>>;
    using order = row<field<"@id", int>, field<"to.name", string>, field<"tags.tag", vector<string>>,
                      field<"price", vector<price>>, field<"price.@unit", vector<string>>>;
    check<order>({
        {"<t><o id='1'><to><name>A</name></to><tags><tag>p</tag><tag/></tags><price "
         "unit='EUR'>1.5</price><price>2</price></o>"
         "<o id='2'><to><name>path</name></to><to.name>dot</to.name></o></t>",
         R"(1,A,"[""p"",""""]","[{""@unit"":""EUR"",""#text"":1.50},{""@unit"":null,""#text"":2.00}]","[""EUR""]")"
         "\n2,dot,[],[],[]\n"},
        {"<t><o id='1'><to.name/><tags.tag/><price unit=''>x</price></o></t>",
         R"(in.xml:1: column "price.#text": "x" is not a decimal<2>)"},
    });
}

TEST_CASE("XML that does not fit the columns says why") {
    for (std::size_t const sample : {0, 1000})
        CHECK_THAT(outcome<pair>("<t><all><r/><r/></all></t>", {.sample_size = sample}),
                   has(R"(found "r"; if each "r" is a row, name it in .records)"));
    check<pair>({
        {"<t>\n<r><a>x</a><n>1</n></r>\n<r><a>y</a><n>z</n></r></t>", R"(in.xml:3: column "n": "z" is not an integer)"},
        {"<t><r><a>x</a><n/></r>\n<r><n>1</n></r></t>",
         R"(in.xml:2: column "a": the value is missing, and the column is not optional)"},
        {"<t><r><a>x</a><a>y</a><n/></r></t>",
         R"(in.xml:1: column "a": it occurs 2 times in the record; declare it as a std::vector)"},
        {"<t><r><a><b>x</b></a><n/></r></t>",
         R"(in.xml:1: column "a": it holds elements, not text; name one, as in "a.b")"},
        {"<t><r><a>x</a><m>1</m></r></t>", R"(in.xml: there is no column "n"; found "a", "m")"},
        {"<t><r><a>x</a></r></t>", "x,\n", {.columns = {{.may_be_absent = true, .name = "n"}}}},
        {"<t><r><A>x</A><n/></r>\n<r a='y'/></t>",
         R"(in.xml:2: both "A" and "@a" could be the column "a"; declare the exact name)"},
    });
}

TEST_CASE("XML spellings are settled from the top") {
    using spelt = row<field<"Unit Price", ps::decimal<3>>, field<"day", ps::date>>;
    string const first = "<t><r><unit_price>1,234</unit_price><day>04/07/2022</day></r>";
    check<spelt>({{first + "<r><unit_price>2,5</unit_price><day>25/07/2022</day></r></t>",
                   "1.234,2022-07-04\n2.500,2022-07-25\n"}},
                 false);
    CHECK_THAT(outcome<spelt>(first + "</t>"), has(".decimal_mark") && has(".date_order"));
}

TEST_CASE("Malformed XML is a located error") {
    string const good = "<t>\n<r><a>x</a><n/></r>\n";
    string const hint = "not well-formed (invalid token); text needs &amp; for & and &lt; for <, and an encoding other "
                        "than UTF-8 needs .encoding";
    string const outside = R"( the entity "e" is not defined in the document, and external DTDs are never read)";
    string deep;
    for (int i = 0; i < 300; ++i) deep += "<d>";
    check<pair>({
        {"", "in.xml:1:1: the input is empty"},
        {good, "in.xml:3:1: the document is cut off"},
        {good + "<r><a>y</b></r></t>", "in.xml:3:10: mismatched tag"},
        {good + "<r><a>\xE9</a></r></t>", "in.xml:3:7: " + hint},
        {good + "</t><t/>", "in.xml:3:5: junk after document element"},
        {"<?xml version='1.0' encoding='windows-1252'?><t/>",
         "in.xml:1:31: unknown encoding; name the file's encoding with .encoding"},
        {"<!DOCTYPE t SYSTEM 't.dtd'><t><r><a>&e;</a></r></t>", "in.xml:1:" + outside},
        {"<!DOCTYPE t SYSTEM 't.dtd'><t><r a='&e;' n='1'/></t>", "in.xml:1:" + outside},
        {good + "<r>" + deep, "in.xml:3: elements are nested deeper than the .max_depth of 256"},
        {good + "<r><b/><c/></r></t>",
         "in.xml:3: the records have more different names than the .max_names of 3",
         {.max_names = 3}},
        {good + "<r><a>" + string(99, 'x') + "</a></r></t>",
         "in.xml:3: the record is larger than the .max_record_size of 50 bytes",
         {.max_record_size = 50}},
        {good + "<!--" + string(400'000, 'x'),
         "in.xml:3: a tag, comment or prolog is larger than the .max_record_size of 50 bytes",
         {.max_record_size = 50}},
    });
}

TEST_CASE("XML entities neither read files nor grow without bound") {
    folder const here;
    string const secret = here.put("secret.txt", "secret");
    CHECK(outcome<pair>("<!DOCTYPE t [<!ENTITY e SYSTEM '" + secret + "'>]><t><r><a>&e;</a><n/></r></t>") ==
          "in.xml:1: the document refers to an external entity, and those are never read");
    string laughs = "<!DOCTYPE t [<!ENTITY e0 '" + string(1000, 'x') + "'>";
    for (int i = 1; i < 30; ++i) laughs += fmt::format("<!ENTITY e{0} '&e{1};&e{1};'>", i, i - 1);
    CHECK_THAT(error_of([&] { return to_csv(from_xml<pair>(laughs + "]><t><r><a>&e29;</a></r></t>")); }),
               has("in.xml:1:") && has("amplification"));
}

TEST_CASE("XML that is cut off anywhere writes nothing") {
    folder const here;
    string const whole = "<t>" + two + "</t>";
    string const target = here.put("out.csv", "old");
    for (std::size_t size = 0; size < whole.size(); ++size) {
        auto const copy = from_xml<pair>(whole.substr(0, size), {.sample_size = 0}) | ps::write(ps::csv(target));
        CHECK_THAT(error_of([&] { return copy.run({ps::discard, 0, 1, 2}); }), has(size == 0 ? "empty" : "cut off"));
    }
    CHECK(contents(target) == "old");
    CHECK(here.listing() == "out.csv");
}

TEST_CASE("Damaged XML gives one outcome under every schedule") {
    string const whole = "<!DOCTYPE t [<!ENTITY e '<k>5</k>'>]><t xmlns:p='u'" + xsi +
                         "><r p:b='1'><a>x</a><n i:nil='1'/><k>4</k>&e;</r>" + two + "</t>";
    std::mt19937 next(5); // NOLINT(cert-msc51-cpp)
    for (int round = 0; round < 100; ++round) {
        // Whole tags are moved about, so that much of it stays well-formed.
        string text = whole;
        auto const a_tag = [&] { return text.rfind('<', 40 + next() % (text.size() - 40)); };
        std::size_t const from = a_tag();
        string const part = text.substr(from, text.find('>', from + next() % 12) + 1 - from);
        text.insert(a_tag(), part);
        INFO(text);
        CHECK_THAT(outcome<pair>(text, {.sample_size = 0}) + outcome<ps::untyped>(text, {.sample_size = 60}),
                   !has(" OR "));
    }
}

TEST_CASE("Bad XML records are saved as a document that can be read again") {
    string const top = "<?xml version='1.0'?>\n<t xmlns:p='urn:p'><list>";
    string const bad = "<r><p:a>y</p:a>\n<n>z</n></r>";
    string const empty = "<r n='1'/>";
    string rejects;
    string originals;
    auto const policy = ps::divert(ps::xml(ps::to_memory(rejects)), {.originals = ps::to_memory(originals)});
    string const text = top + "<r><p:a>x</p:a><n>1</n></r>\n" + bad + empty + "</list></t>";
    for (ps::run_options const& schedule : schedules(policy)) {
        CHECK(to_csv(from_xml<pair>(text, {.records = "r"}), schedule) == "a,n\nx,1\n");
        CHECK(originals == fmt::format("{}\n{}\n{}\n</list></t>\n", top, bad, empty));
        CHECK_THAT(rejects, has("<line>3</line>") && has("<record>&lt;r n='1'/&gt;</record>"));
    }
}

TEST_CASE("Untyped XML flattens paths, and keeps what repeats as JSON") {
    check<ps::untyped>(
        {
            {"<t><r id='1'><a u='m'>007</a><b><c>x</c></b></r><r><d/></r></t>",
             "@id,a,a.@u,b.c,d\n1,007,m,x,\n,,,,\"\"\n"},
            {"<t><r><k>1</k></r><r><k>2</k><k u='m'>3</k></r></t>", "k\n"
                                                                    R"("[""1""]")"
                                                                    "\n"
                                                                    R"("[""2"",{""@u"":""m"",""#text"":""3""}]")"
                                                                    "\n"},
            {"<t><r>x</r><r>y</r></t>", "#text\nx\ny\n"},
            {"<t/>", ""},
            {"<t><r><a>1</a></r>\n<r><late>2</late></r></t>",
             R"(in.xml:2: the column "late" is not in the records at the top of the first input, which set the columns; raise .sample_size)",
             {.sample_size = 0}},
            {"<t><r><a>1</a></r>\n<r><a>2</a><a>3</a></r></t>",
             R"(in.xml:2: column "a": it occurs 2 times in the record; raise .sample_size, so that it is read as a list)",
             {.sample_size = 0}},
        },
        false);
}

TEST_CASE("Long XML inputs keep their order, files and lines") {
    using traced = row<field<"n", int64_t>, field<"file", string>, field<"line", int64_t>>;
    folder const here;
    string expected = "n,file,line\n";
    vector<string> files;
    for (int const count : {3000, 0, 2}) {
        string text = "<t>\n";
        files.push_back(here / fmt::format("{}.xml", files.size()));
        for (int i = 0; i < count; ++i) {
            text += fmt::format("<r><n>{}</n><pad>{}</pad></r>\n", i, string(i == 2000 ? 300'000 : 40, 'x'));
            expected += fmt::format("{},{},{}\n", i, files.back(), i + 2);
        }
        std::ofstream(files.back()) << text << "</t>";
    }
    ps::xml_options const options{.file_column = "file", .line_column = "line"};
    for (ps::run_options const& schedule : schedules())
        CHECK((to_csv(ps::extract<traced>(ps::xml(here / "*.xml", options)), schedule) == expected));
    CHECK((to_csv(files | ps::extract<traced>(ps::xml(options))) == expected));
}

TEST_CASE("The ISO 4217 currency list", "[corpus]") {
    using currency = row<field<"Ccy", optional<string>>, field<"CcyNbr", optional<string>>,
                         field<"CcyMnrUnts", optional<int>>, field<"CcyNm.@IsFund", optional<bool>>>;
    auto const source =
        ps::xml(corpus("real-world/iso4217-table_a1.xml"), {.null_tokens = {"N.A."}, .records = "CcyNtry"});
    std::array<int, 5> counts{};
    for (currency const& each : ps::extract<currency>(source)) {
        ++counts[0];
        counts[1] += each[col<"Ccy">] ? 0 : 1;
        counts[2] += each[col<"CcyNbr">].value_or("").starts_with('0') ? 1 : 0;
        counts[3] += each[col<"Ccy">] && !each[col<"CcyMnrUnts">] ? 1 : 0;
        counts[4] += each[col<"CcyNm.@IsFund">] ? 1 : 0;
    }
    CHECK(counts == std::array{280, 3, 23, 13, 8});
}

} // namespace test::xml_reading
