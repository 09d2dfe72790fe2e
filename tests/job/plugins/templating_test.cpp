#include "support/test.hpp"

#include <penstock/job/templating.hpp>
#include <penstock/json.hpp>

namespace test::templating {

using thing = row<field<"name", string>, field<"n", int>, field<"unit price", ps::decimal<3>>, field<"share", double>,
                  field<"day", ps::date>, field<"note", optional<string>>>;

ps::pipeline<thing> things(string const& rows = "<A & 'é'>,42,-2.675,0.5,2024-03-09,\n") {
    return from_csv<thing>("name,n,unit price,share,day,note\n" + rows);
}

ps::place file(string text) { return ps::from_memory(std::move(text), "t.txt"); }

/// What a template from a file makes of the one thing, or its error.
string rendered(string const& text, bool as_html = false) {
    string made;
    string const problem = error_of([&] {
        for (auto const& each :
             things() | (as_html ? ps::render_html_file<"text">(file(text)) : ps::render_file<"text">(file(text))))
            made += each[col<"text">];
    });
    return problem == "no error" ? made : problem;
}

TEST_CASE("a template fills in columns by fmt's specs") {
    std::pair<string, string> const cases[] = {
        {"{name}: {n} at {unit price}, {share} on {day}[{note}]", "<A & 'é'>: 42 at -2.675, 0.5 on 2024-03-09[]"},
        {"{{{n}}} {{n}}", "{42} {n}"},
        {"{n:>5}|{n:<5}|{n:+05}|{n:#x}|{n:.2f}", "   42|42   |+0042|0x2a|42.00"},
        {"{share:.3f} {share:e}", "0.500 5.000000e-01"},
        {"{name:é^11}|{name:.4}|{note:-<3}|{note:2}|{day:%>11}", "é<A & 'é'>é|<A &|---|  |%2024-03-09"},
        {"{unit price:.2f}|{unit price:.0f}|{unit price:.5f}|{unit price:08.1f}|{unit price:8}|{unit price:*<8f}",
         "-2.68|-3|-2.67500|-00002.7|  -2.675|-2.675**"},
        {"{day:%d %B %Y, %H:%M%%}", "09 March 2024, 00:00%"},
        {"\xEF\xBB\xBF{n}\r\n{n} \r\n\r\n", "42\n42"},
    };
    for (auto const& [text, expected] : cases) CHECK(rendered(text) == expected);
}

TEST_CASE("a mistake in a template's file is found with its position") {
    std::pair<string, string> const cases[] = {
        {"a\né {unit prise}", "t.txt:2:3: there is no column \"unit prise\" (did you mean \"unit price\"?)"},
        {"{name", "t.txt:1:1: this { is not closed; write {{ for a brace"},
        {"{n:{n}}", "t.txt:1:1: this { is not closed"},
        {"\n", "t.txt:1:1: the template is empty"},
        {"ab}", "t.txt:1:3: this } closes nothing"},
        {"{}", "t.txt:1:1: a field needs the name of a column"},
        {" {name:.2f}", "t.txt:1:2: the format does not suit \"name\", which is text: "},
        {"{n:%Y}", "t.txt:1:1: the format does not suit \"n\", which is an integer: % is for dates"},
        {"{unit price:e}", "t.txt:1:1: the format does not suit \"unit price\""},
        {"{day:%z}", "t.txt:1:1: the format does not suit \"day\", which is a date: only an instant"},
        {"{day:%Y%}", "t.txt:1:1: the format of \"day\" is wrong: the parts of a time are"},
        {"{n:999999999}", "t.txt:1:1: the format of \"n\" is wrong: a width or precision is at most 9999"},
        {"caf\xE9", "t.txt:1:4: the byte 0xE9 is not UTF-8 text"},
        {string(2 << 20, 'x'), "t.txt: the file is larger than the limit of 1 MiB"},
    };
    for (auto const& [text, expected] : cases) CHECK(rendered(text).substr(0, expected.size()) == expected);
    // The input is not even opened.
    CHECK(error_of([] {
              return (ps::extract<thing>(ps::csv("missing.csv")) | ps::render_file<"text">(file("{m}"))).run();
          }).starts_with("t.txt:1:1: there is no column \"m\""));
}

TEST_CASE("the HTML form escapes the values and not the template") {
    CHECK(rendered("<a title=\"{name:\">10}\">&nbsp;{n}</a>", true) ==
          "<a title=\"&quot;&lt;A &amp; &#39;é&#39;&gt;\">&nbsp;42</a>");
    CHECK(ps::escape_html("<\"&\">") == "&lt;&quot;&amp;&quot;&gt;");
}

TEST_CASE("compiled templates build on each other under any schedule") {
    auto const pages = things("a<,1,0,0,2024-01-01,x\nb,2,0.004,0,2024-01-01,\n") |
                       ps::render<"title", "{name} {{{unit price:.2f}}}">() |
                       ps::render_html<"body", "<p>{title}{note}</p>">();
    for (ps::run_options const& options : schedules())
        CHECK(to_csv(pages, options) == "name,n,unit price,share,day,note,title,body\n"
                                        "a<,1,0.000,0.0,2024-01-01,x,a< {0.00},<p>a&lt; {0.00}x</p>\n"
                                        "b,2,0.004,0.0,2024-01-01,,b {0.00},<p>b {0.00}</p>\n");
}

TEST_CASE("a template from a file sees the columns of an untyped source") {
    auto const made = [](string const& text, ps::run_options const& options) {
        return to_csv(ps::extract<ps::untyped>(
                          ps::jsonl(ps::from_memory("{\"v\":1.256}\n{\"v\":\"x\"}\n{\"v\":3}\n", "in.jsonl"))) |
                          ps::render_file<"text">(file(text)),
                      options);
    };
    for (ps::run_options const& options : schedules(ps::discard))
        CHECK(made("{v:.2f}", options) == "v,text\n1.256,1.26\n3,3.00\n");
    CHECK(error_of([&] {
              made("{v:.2f}", {});
          }).starts_with("in.jsonl:2: column \"v\": \"x\" does not suit the format at t.txt:1:1"));
    CHECK(error_of([&] { made("{w}", {}); }).starts_with("t.txt:1:1: there is no column \"w\""));
    CHECK(error_of([] { return (from_csv<ps::untyped>("text\n1\n") | ps::render_file<"text">(file("x"))).run(); }) ==
          "t.txt: the rows already have a column \"text\"");
}

} // namespace test::templating
