// Text rules: a mistake is a located error, and what passes the check gives values of the type that was found for it.

#include "check.hpp"

#include <penstock/job/rules/text_rules.hpp>

#include <limits>

namespace fuzz {
namespace {

using namespace penstock;
using std::int64_t;

schema const columns = {{.name = "i", .type = kind::integer},
                        {.name = "n", .type = kind::natural},
                        {.name = "r", .type = kind::real},
                        {.name = "f", .type = kind::real, .bits = 32},
                        {.name = "m", .type = kind::decimal, .scale = 2},
                        {.name = "b", .type = kind::boolean},
                        {.name = "d", .type = kind::date},
                        {.name = "t", .type = kind::timestamp},
                        {.name = "at", .type = kind::instant},
                        {.name = "s", .type = kind::text},
                        {.name = "two words", .type = kind::bytes},
                        {.name = "l", .type = kind::list},
                        {.name = "x", .type = kind::any}};

std::vector<cell> row_of(int64_t whole, double real, int64_t day, std::string_view text) {
    return {cell::of(kind::integer, whole),
            cell::of(kind::natural, whole),
            cell::of_real(real),
            cell::of_real(static_cast<float>(real), 32),
            cell::of(kind::decimal, whole, 2),
            cell::of(kind::boolean, whole & 1),
            cell::of(kind::date, day),
            cell::of(kind::timestamp, day * detail::micros_per_day + 1),
            cell::of(kind::instant, (day + 1) * detail::micros_per_day - 1),
            cell::of_text(text),
            cell::of_text(text, kind::bytes),
            cell::of_items(kind::list, nullptr, 0),
            cell::of_text(text)};
}

std::vector<std::vector<cell>> const rows = {
    std::vector<cell>(columns.size()),
    row_of(0, 0, 0, ""),
    row_of(7, 2.675, 19'000, " Ann@example.org"),
    row_of(-1, std::numeric_limits<double>::quiet_NaN(), -1, "\u023A\u00DF\U0001F600"),
    row_of(INT64_MAX, 3e38, detail::last_day, "aaaaaaaaaaaaaaaa"),
    row_of(INT64_MIN, -std::numeric_limits<double>::infinity(), detail::first_day, "12")};

void check_types(detail::term const& expression, std::vector<cell> const& cells) {
    for (detail::term const& each : expression.operands) check_types(each, cells);
    if (expression.type == kind::any) return;
    detail::rule_row row;
    row.start(cells.data());
    cell const value = expression.evaluate(row);
    require(value.is_null() || value.type == expression.type, "a value has its expression's type");
    require(value.type != kind::decimal || value.size == expression.size, "a decimal has its expression's scale");
    require(value.type != kind::text || detail::find_invalid_utf8(value.text()) == detail::nowhere, "text is UTF-8");
}

void evaluate(detail::checked_rule const& rule, std::vector<cell> const& cells) {
    detail::rule_row row;
    detail::judgement found;
    row.start(cells.data());
    try {
        bool const passes = rule.test(row, found);
        require(passes == std::ranges::all_of(found.findings, [](auto each) { return each.is_warning; }),
                "a rule fails exactly if it reports a failure");
        if (&cells == &rows[3]) check_types(rule.condition, cells);
    } catch (error const& problem) {
        require(problem.why() == cause::data, "only the data makes a checked rule throw", problem.what());
    }
}

} // namespace

void test(std::string_view input) {
    try {
        text_rules const rules(std::string(input), "fuzz.rules");
        for (detail::checked_rule const& rule : rules.checked(columns))
            for (std::vector<cell> const& cells : rows) evaluate(rule, cells);
    } catch (error const& problem) {
        std::string_view const message = problem.what();
        require(problem.why() == cause::usage && message.starts_with("fuzz.rules:"), "a mistake is located", message);
    }
}

} // namespace fuzz
