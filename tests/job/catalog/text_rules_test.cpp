#include <support/test.hpp>

#include <penstock/job/rules/stage.hpp>

namespace test::text_rules {

using employee = row<field<"empno", int64_t>, field<"job", string>, field<"hired on", optional<ps::date>>>;

string const staff = "empno,job,hired on\n7369,CLERK,1980-12-17\n7499,SALESMAN,\n7902,ANALYST,1981-12-03\n";

/// The numbers of the employees who pass.
string passing(ps::text_rules const& rules) {
    string numbers;
    for (employee const& each : from_csv<employee>(staff) | ps::validate(rules, ps::discard))
        ps::detail::add_to_list(numbers, fmt::to_string(each[col<"empno">]), " ");
    return numbers;
}

string repeated(string const& part, int count) {
    string text;
    while (count-- > 0) text += part;
    return text;
}

TEST_CASE("text rules are read as people write them") {
    std::pair<string, string> const cases[] = {{"empno < 7800 and job in ('CLERK', 'ANALYST')", "7369"},
                                               {"empno<7800 AND NOT job='CLERK'", "7499"},
                                               {"empno > 7400\njob <> 'SALESMAN'", "7902"},
                                               {"empno > 7900 # late\r\n\r\n  # or\r  or job = 'CLERK'", "7369 7902"},
                                               {"empno >\n 7400 and\n job in (\n'#', # none\n'ANALYST');", "7902"},
                                               {"\"hired on\" > '1981-01-01'", "7499 7902"},
                                               {"\xEF\xBB\xBF`hired on`\u00A0is null", "7499"},
                                               {"empno - 7000 - 300 = 69 or 2 + 3 * 4 = 20", "7369"},
                                               {"# nothing yet", "7369 7499 7902"},
                                               {"empno = 7369" + repeated(" or empno = 1", 2000), "7369"},
                                               {repeated("(", 100) + "empno = 7369" + repeated(")", 100), "7369"}};
    for (auto const& [text, numbers] : cases) {
        INFO(text);
        CHECK(passing(ps::text_rules(text)) == numbers);
    }
}

TEST_CASE("a mistake in a text rule has its position") {
    std::pair<string, string> const cases[] = {
        {"empno > 0\r\n  empn < 7800", R"(2:3: there is no column "empn" (did you mean "empno"?))"},
        {"job = \"CLERK\"",
         R"(1:7: there is no column "CLERK"; the valid ones are empno, job, hired on; text goes in single)"},
        {"'é' = 'e' and job > 3", "1:19: text cannot be compared with an integer"},
        {"job in ('a', 3)", "1:14: text cannot be compared with an integer"},
        {"job = null", "1:5: a comparison with null is never true or false"},
        {"empno + 1", "1:1: this is an integer, and not true or false"},
        {"empno > 1 and job", "1:15: this is text, and not true or false"},
        {"not job", "1:5: this is text, and not true or false"},
        {"1 < empno < 5", "1:11: comparisons do not chain"},
        {"empno <", "1:8: expected a column, a value or a function, but found the end of the rule"},
        {"hired on is null", R"(1:7: expected an operator or the end of the rule, but found "on"; a name with spaces)"},
        {"job = 'CLERK\nempno > 0", "1:7: this quote is not closed on its line"},
        {"(empno > 0\nempno < 9", "1:1: this ( is never closed"},
        {"empno > 0)", "1:10: this ) closes nothing"},
        {"job = ‘CLERK’", "1:7: \"‘\" has no meaning here; type plain signs"},
        {"empno > 5 --1", "1:11: a comment starts with #"},
        {"empno in (7,000)", R"(1:13: "000" starts with 0)"},
        {"empno < 12abc", R"(1:9: "12abc" is not a number)"},
        {"empno < 99999999999999999999", "1:9: \"99999999999999999999\" has too many digits"},
        {"0.0000000001 * 0.000000001 > 0", "1:14: the product has 19 decimals"},
        {"round(empno, empno) > 0", "1:14: round keeps a fixed number of decimals"},
        {"lenght(job) > 0", R"(1:1: there is no function "lenght" (did you mean "length"?))"},
        {"upper(empno) = ''", "1:1: upper takes (text), not (an integer)"},
        {"if_else(true, job, 1) = 1", "1:1: if_else cannot choose between text and an integer"},
        {"coalesce(job) = ''", "1:1: coalesce takes 2 arguments, not 1"},
        {"matches(job, '(')", R"(1:14: the pattern "(" is not valid)"},
        {"matches(job, job)", "1:14: expected a pattern in single quotes"},
        {"`hired on` > '1981-02-30'", R"(1:14: "1981-02-30" is not a date (February 1981 has 28 days))"},
        {"`hired on` > '04/07/1981'", R"(1:14: "04/07/1981" is not a date; write the year first)"},
        {"`hired on` + hours(1) is null", "1:12: a date cannot be moved by hours"},
        {"instant('2024-01-31 10:00') is null", R"(1:9: "2024-01-31 10:00" needs an offset)"},
        {"truncate(`hired on`, 'moon') is null", R"(1:22: "moon" is not one of year, quarter)"},
        {"warn(empno > 0) or true", "1:1: warn makes a rule, not a value"},
        {"at_least(3, true, true)", "1:10: expected a count from 0 to 2"},
        {"job = 'caf\xE9'", "1:11: the byte 0xE9 is not UTF-8"},
        {"", " the file is empty"},
        {"\xEF\xBB\xBF\r\n", " the file is empty"},
        {"\xFF\xFEj", "1:1: the text looks like UTF-16"},
        {repeated("not ", 5000) + "true", "1:405: the rule is nested deeper than the limit of 100 levels"},
        {repeated("1+", 5000) + "1 > 0", "1:200: the rule is nested deeper than the limit of 100 levels"},
        {string((1 << 20) + 1, ' '), " the file is larger than the limit of 1 MiB"}};
    folder const files;
    for (auto const& [text, message] : cases) {
        string const path = files.put("staff.rules", text);
        string const wanted = fmt::format("{}:{}", path, message);
        CHECK(error_of([&] { ps::rules_file(path).check(ps::schema_of<employee>()); }).substr(0, wanted.size()) ==
              wanted);
    }
    CHECK(error_of([] {
              return ps::extract<employee>(ps::csv("none.csv")) | ps::validate(ps::text_rules("1 < empn"));
          }) == R"(the rule "1 < empn", position 5: there is no column "empn" (did you mean "empno"?))");
}

TEST_CASE("a text rule is reported as it is written") {
    auto const failure = [](string const& text) {
        return error_of([&] { return (from_csv<employee>(staff) | ps::validate(ps::text_rules(text))).run(); });
    };
    CHECK(failure("empno < 7800 # old hands\n  and job in ('CLERK', 'ANALYST')") ==
          R"(in.csv:3: column "empno, job": 7499, "SALESMAN" breaks the rule )"
          "empno < 7800 and job in ('CLERK', 'ANALYST')");
    CHECK(error_of([] { return passing(ps::text_rules("1 / (empno - 7499) < 1")); }) == "in.csv:3: division by zero");
    string const growing = repeated("replace_text(", 9) + "'a'" + repeated(", 'a', '" + string(500, 'a') + "')", 9);
    CHECK(failure(growing + " = ''") ==
          "in.csv:2: a rule makes more than the limit of 67108864 bytes of text for one row");
}

TEST_CASE("text rules meet run-time columns before the first row") {
    auto const checked = [](string const& input, string const& text) {
        return from_csv<ps::untyped>(input) | ps::validate(ps::text_rules(text), ps::discard);
    };
    for (ps::run_options const& options : schedules()) {
        CHECK(to_csv(checked(staff, "job = 'CLERK'"), options) == "empno,job,hired on\n7369,CLERK,1980-12-17\n");
        for (string const& input : {staff, string("empno,job\n")})
            CHECK(error_of([&] {
                      return checked(input, "jb = ''").run(options);
                  }).ends_with(R"(there is no column "jb" (did you mean "job"?))"));
    }
}

} // namespace test::text_rules
