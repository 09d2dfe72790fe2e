#include "support/test.hpp"

#include <penstock/lines.hpp>

namespace test::lines {

using entry = row<field<"day", ps::date>, field<"who", string>, field<"size", optional<int64_t>>>;
string const pattern = R"((?<day>\S+) (GET|PUT) \[(?<who>[^\]]*)\](?: (?<size>\S+))?)";

template <class Row>
ps::pipeline<Row> from_lines(string text, ps::lines_options options) {
    return ps::extract<Row>(ps::lines(ps::from_memory(std::move(text), "in.log"), std::move(options)));
}

/// The rows as CSV, or the error. It is the same under every schedule.
template <class Row = entry>
string outcome(string const& text, ps::lines_options const& options = {.pattern = pattern}) {
    std::set<string> all;
    for (ps::run_options const& schedule : schedules()) {
        string csv;
        string const problem = error_of([&] { return csv = to_csv(from_lines<Row>(text, options), schedule); });
        all.insert(problem == "no error" ? csv : problem);
    }
    return fmt::format("{}", fmt::join(all, " OR "));
}

string const first = "2024-07-04 GET [Zoë 😀] 5";
string const second = "2024-07-25 PUT []";
string const both = "day,who,size\n2024-07-04,Zoë 😀,5\n2024-07-25,\"\",\n";

TEST_CASE("Lines as people save them give the same rows") {
    vector<string> const texts{first + '\n' + second + '\n', first + "\r\n" + second, first + '\r' + second + '\r',
                               "\xEF\xBB\xBF" + first + "\n\n \t\r\n" + second + "\n\n",
                               "04/07/2024 GET [Zoë 😀] 5\n25/07/2024 PUT []\n"};
    for (string const& text : texts) CHECK(outcome(text) == both);
    CHECK(outcome("") == "day,who,size\n");
    CHECK(outcome("2024-07-04 GET [Zo\xEB] -\n", {.encoding = "LATIN1", .null_tokens = {"-"}, .pattern = pattern}) ==
          "day,who,size\n2024-07-04,Zoë,\n");
}

TEST_CASE("Groups are columns by name or by position") {
    string const text = first + '\n' + second;
    for (char const* const each :
         {R"((\S+) \w+ \[(.*)\](?: (\d+))?)", R"((?P<Day>\S+) (?<verb>\w+) \[(?'who'.*)\] ?(?P<size>\d*))"})
        CHECK(outcome(text, {.pattern = each}) == both);
    CHECK(outcome<ps::untyped>(text) == both);
    CHECK(outcome<ps::untyped>("é07\n", {.pattern = "(.)(..)"}) == "column 1,column 2\né,07\n");
    CHECK(outcome<ps::untyped>("P<x\n", {.pattern = "(?<größe m>[(?P<]+)x"}) == "größe m\nP<\n");
    CHECK(outcome<ps::untyped>("a, b\n", {}) == "column 1\n\"a, b\"\n");
}

TEST_CASE("A pattern that does not fit the columns is refused") {
    for (auto const& [each, words] : vector<std::pair<string, string>>{
             {"(", "is not valid"},
             {".*", "has no group"},
             {"(a)(b)", "2 groups for 3 columns"},
             {"(?|(a)|(b))", "a group of its own"},
             {"(?<day>.)(?<who>.)(?<sizes>.)", R"(there is no column "size" (did you mean "sizes"?))"},
             {"(?<day>.)(?<who>.)(?<size>.)(?<who>.)", R"(more than one column "who")"}})
        CHECK_THAT(outcome("", {.pattern = each}), has(words));
}

TEST_CASE("Lines that cannot be read are located") {
    CHECK(outcome(first + "\n\nnonsense\n") == R"(in.log:3: "nonsense" does not match the .pattern)");
    CHECK(outcome(first + "\n" + second + " x\n") == R"(in.log:2: column "size": "x" is not an integer)");
    CHECK_THAT(outcome(first + "\n\xFF\n"), has("in.log:2: byte 1") && has(".encoding") && !has(" OR "));
    for (std::size_t const size : {60, 9000})
        CHECK(outcome(first + '\n' + string(size, 'x') + '\n', {.max_record_size = 50, .pattern = pattern}) ==
              "in.log:2: the record is larger than the .max_record_size of 50 bytes");
    CHECK(outcome(first + '\n' + second, {.pattern = pattern, .require_last_line_end = true}) ==
          "in.log:2: the last line has no line end, so the input may be cut off");
    CHECK_THAT(outcome<ps::untyped>(string(40, 'a') + "cb", {.pattern = "((?:a+)+)b"}),
               has("in.log:1: the pattern has too many ways"));
}

TEST_CASE("A line that does not match is a bad row") {
    string const text = first + "\n  at main\r\n\n" + second;
    string rejects;
    string originals;
    auto const policy = ps::divert(ps::csv(ps::to_memory(rejects)), {.originals = ps::to_memory(originals)});
    for (ps::run_options const& schedule : schedules(policy)) {
        string rows;
        auto const copy = from_lines<entry>(text, {.pattern = pattern}) | ps::write(ps::csv(ps::to_memory(rows)));
        ps::summary const done = copy.run(schedule);
        CHECK(rows == both);
        CHECK(vector{done.read, done.bad, done.skipped} == vector<std::uint64_t>{3, 1, 1});
        CHECK(originals == "  at main\r\n");
        CHECK_THAT(rejects, has("in.log,2,") && has(",pattern,"));
    }
}

TEST_CASE("Lines know their files and numbers") {
    using traced = row<field<"file", string>, field<"n", int>, field<"line", int>>;
    folder const here;
    string text;
    for (int i = 0; i < 500; ++i) text += fmt::format("{}\n\n", i);
    vector<string> const files{here.put("a.log", text), here.put("b.log", text)};
    string expected = "file,n,line\n";
    for (int i = 0; i < 1000; ++i) expected += fmt::format("{},{},{}\n", files[i / 500], i % 500, i % 500 * 2 + 1);
    ps::lines_options const options{.file_column = "file", .line_column = "line"};
    for (ps::run_options const& schedule : schedules())
        CHECK((to_csv(ps::extract<traced>(ps::lines(here / "*.log", options)), schedule) == expected));
    CHECK((to_csv(files | ps::extract<traced>(ps::lines(options))) == expected));
}

} // namespace test::lines
