#pragma once

#include <penstock/job/rules/tokens.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/read_number.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A rule or a part of one, before it has met a schema. Operators are calls, under their names in C++.
struct rule_syntax {
    enum class form : std::uint8_t { column, constant, call };

    form type;
    std::string name{}; ///< Of the column or function, or the characters of a text constant.
    cell value{};       ///< Of a constant. Text has only its kind here.
    std::vector<rule_syntax> operands{};
    std::size_t at = 0; ///< Where a mistake is shown.
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t depth = 1;

    bool calls(std::string_view function) const { return type == form::call && name == function; }
};

/// From loosest to tightest: or, and, not, comparisons, + and -, * / and %, then unary - and !.
class rule_parser {
    using token_form = rule_token::form;
    using form = rule_syntax::form;

public:
    explicit rule_parser(rule_source& source) : source_(source), tokens_(rule_scanner(source).scan()) {}

    std::vector<rule_syntax> parse() && {
        std::vector<rule_syntax> rules;
        while (true) {
            while (peek().type == token_form::rule_end) ++next_;
            if (peek().type == token_form::input_end) return rules;
            rules.push_back(disjunction());
            if (peek().type < token_form::rule_end) expected("an operator or the end of the rule");
        }
    }

private:
    using level = rule_syntax (rule_parser::*)();

    rule_token const& peek() const { return tokens_[next_]; }
    bool take(std::initializer_list<std::string_view> choices) {
        bool const found = peek().is(choices);
        next_ += found ? 1 : 0;
        return found;
    }

    [[noreturn]] void expected(std::string_view wanted) const {
        rule_token const& found = peek();
        bool const splits_name = next_ > 0 && found.type == token_form::word && !found.is_operator_word() &&
                                 tokens_[next_ - 1].type == token_form::word && !tokens_[next_ - 1].is_operator_word();
        source_.refuse(found.begin,
                       fmt::format("expected {}, but found {}{}", wanted,
                                   found.type >= token_form::rule_end ? "the end of the rule" : excerpt(found.value),
                                   splits_name ? "; a name with spaces goes in double quotes" : ""));
    }
    [[noreturn]] void too_deep(std::size_t at) const {
        source_.refuse(at, fmt::format("the rule is nested deeper than the limit of {} levels", deepest_rule));
    }

    rule_syntax nested(level inner) {
        if (++nesting_ > deepest_rule) too_deep(peek().begin);
        rule_syntax made = (this->*inner)();
        --nesting_;
        return made;
    }

    void add_operand(rule_syntax& whole, rule_syntax operand) const {
        whole.begin = std::min(whole.begin, operand.begin);
        whole.end = tokens_[next_ - 1].end;
        whole.depth = std::max(whole.depth, operand.depth + 1);
        if (whole.depth > deepest_rule) too_deep(whole.at);
        whole.operands.push_back(std::move(operand));
    }

    template <class... Operands>
    rule_syntax call(std::string name, std::size_t at, Operands... operands) const {
        rule_syntax made{.type = form::call, .name = std::move(name), .at = at, .begin = at};
        made.end = tokens_[next_ - 1].end;
        (add_operand(made, std::move(operands)), ...);
        return made;
    }

    // A row of `and` or `or` is one node, so that its length is no depth.
    rule_syntax junction(std::string_view word, std::string_view sign, level inner) {
        rule_syntax first = (this->*inner)();
        if (!peek().is({word, sign})) return first;
        rule_syntax made = call(std::string(sign), peek().begin, std::move(first));
        while (take({word, sign})) add_operand(made, (this->*inner)());
        return made;
    }
    rule_syntax disjunction() { return junction("or", "||", &rule_parser::conjunction); }
    rule_syntax conjunction() { return junction("and", "&&", &rule_parser::negation); }

    rule_syntax negation() {
        std::size_t const at = peek().begin;
        return take({"not"}) ? call("!", at, nested(&rule_parser::negation)) : comparison();
    }

    bool at_comparison() const { return peek().is({"=", "==", "!=", "<>", "<", "<=", ">", ">="}); }

    rule_syntax comparison() {
        rule_syntax left = sum();
        rule_token const& sign = peek();
        if (at_comparison()) {
            ++next_;
            rule_syntax right = sum();
            if (at_comparison()) source_.refuse(peek().begin, "comparisons do not chain: join them with and");
            std::string name = sign.value == "=" ? "==" : sign.value == "<>" ? "!=" : sign.value;
            return call(std::move(name), sign.begin, std::move(left), std::move(right));
        }
        if (take({"is"})) {
            bool const negated = take({"not"});
            if (!take({"null"})) expected("null");
            return call(negated ? "is_not_null" : "is_null", sign.begin, std::move(left));
        }
        if (take({"not"})) return call("!", sign.begin, membership(std::move(left)));
        if (sign.is({"in", "between"})) return membership(std::move(left));
        return left;
    }

    rule_syntax membership(rule_syntax value) {
        if (!peek().is({"in", "between"})) expected("in or between");
        rule_token const& word = tokens_[next_++];
        rule_syntax made = call(word.is({"in"}) ? "one_of" : "between", word.begin, std::move(value));
        if (word.is({"in"})) return with_list(std::move(made));
        add_operand(made, sum());
        if (!take({"and"})) expected("and");
        add_operand(made, sum());
        return made;
    }

    rule_syntax with_list(rule_syntax whole) {
        if (!take({"("})) expected("a list in parentheses");
        do add_operand(whole, nested(&rule_parser::disjunction));
        while (take({","}));
        whole.end = peek().end;
        if (!take({")"})) expected("a comma or )");
        return whole;
    }

    rule_syntax from_the_left(std::initializer_list<std::string_view> signs, level inner) {
        rule_syntax left = (this->*inner)();
        while (take(signs)) {
            rule_token const& sign = tokens_[next_ - 1];
            rule_syntax right = (this->*inner)();
            left = call(sign.value, sign.begin, std::move(left), std::move(right));
        }
        return left;
    }
    rule_syntax sum() { return from_the_left({"+", "-"}, &rule_parser::product); }
    rule_syntax product() { return from_the_left({"*", "/", "%"}, &rule_parser::unary); }

    rule_syntax unary() {
        rule_token const& sign = peek();
        if (take({"!"})) return call("!", sign.begin, nested(&rule_parser::unary));
        if (!take({"-"})) return primary();
        if (peek().type != token_form::number)
            return call("-", sign.begin, constant(sign, cell::of(kind::integer, 0)), nested(&rule_parser::unary));
        rule_syntax made = number("-");
        made.begin = made.at = sign.begin;
        return made;
    }

    static rule_syntax constant(rule_token const& token, cell value) {
        return {form::constant, token.value, value, {}, token.begin, token.begin, token.end};
    }

    rule_syntax primary() {
        rule_token const& token = peek();
        if (token.type == token_form::number) return number("");
        if (token.type == token_form::text) return constant(tokens_[next_++], cell::of(kind::text, 0));
        if (take({"true", "false"})) return constant(token, cell::of(kind::boolean, token.is({"true"}) ? 1 : 0));
        if (take({"null"})) return constant(token, {});
        if (take({"("})) {
            rule_syntax inner = nested(&rule_parser::disjunction);
            inner.begin = token.begin;
            inner.end = peek().end;
            if (!take({")"})) expected("an operator or )");
            return inner;
        }
        bool const is_name = token.type == token_form::word && !token.is_operator_word();
        if ((is_name || token.is({"between"})) && tokens_[next_ + 1].is({"("})) return function();
        if (!is_name && token.type != token_form::quoted_name) expected("a column, a value or a function");
        ++next_;
        return {form::column, token.value, {}, {}, token.begin, token.begin, token.end};
    }

    rule_syntax function() {
        rule_token const& token = tokens_[next_++];
        std::string name = token.value;
        std::ranges::transform(name, name.begin(), to_lower);
        rule_syntax made = with_list(call(std::move(name), token.begin));
        if (!made.calls("coalesce") || made.operands.size() <= 2) return made;
        // Two at a time, as the compiled one widens them.
        rule_syntax folded = std::move(made.operands[0]);
        for (std::size_t i = 1; i < made.operands.size(); ++i)
            folded = call(made.name, made.at, std::move(folded), std::move(made.operands[i]));
        return folded;
    }

    /// Digits are an integer, with a point a decimal, and with an exponent a double.
    rule_syntax number(std::string_view sign) {
        rule_token const& token = tokens_[next_++];
        std::string const& digits = token.value;
        auto const refuse = [&](std::string_view why) {
            source_.refuse(token.begin, fmt::format("{} {}", excerpt(digits), why));
        };
        std::string plain;
        std::string why;
        if (!to_plain_number(std::string(sign) + digits, '.', plain))
            refuse("is not a number; a name that starts with a digit goes in double quotes");
        if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]))
            refuse("starts with 0; a date or a code goes in single quotes, and a number has no separators");
        if (plain.find_first_of("eE") != nowhere) {
            double value = 0;
            if (!read_real(plain, value, why)) refuse("is out of range");
            return constant(token, cell::of_real(value));
        }
        std::size_t const point = plain.find('.');
        std::size_t const scale = point == nowhere ? 0 : plain.size() - point - 1;
        int128 units = 0;
        bool const is_read = scale <= 18 && read_scaled(plain, static_cast<int>(scale), false, units, why);
        if (!is_read || units < INT64_MIN || units > (point == nowhere ? int128{UINT64_MAX} : int128{INT64_MAX}))
            refuse("has too many digits to be exact; with an exponent, such as e0, it is a double");
        kind const type = point != nowhere ? kind::decimal : units > INT64_MAX ? kind::natural : kind::integer;
        return constant(token, cell::of(type, static_cast<std::int64_t>(units), static_cast<std::uint32_t>(scale)));
    }

    rule_source const& source_;
    std::vector<rule_token> tokens_;
    std::size_t next_ = 0;
    std::size_t nesting_ = 0;
};

/// The rules of one string or file.
struct parsed_rules {
    rule_source source;
    std::vector<rule_syntax> rules;

    explicit parsed_rules(rule_source given) : source(std::move(given)) {
        std::string& text = source.written.text;
        if (text.size() > longest_written_text) source.refuse(0, "the rules are longer than the limit of 1 MiB");
        tidy_written_text(text, [&](std::size_t at, std::string_view why) { source.refuse(at, why); });
        rules = rule_parser(source).parse();
    }

    /// A rule as it is written, on one line and cut to a length that suits a report.
    std::string wording_of(rule_syntax const& rule) const {
        constexpr std::size_t longest = 200;
        std::string_view rest = std::string_view(source.written.text).substr(rule.begin, rule.end - rule.begin);
        std::string made;
        while (!rest.empty() && made.size() <= 4 * longest) {
            std::string_view const line = rest.substr(0, rest.find('\n'));
            if (!trimmed(line).empty()) add_to_list(made, trimmed(line), " ");
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        }
        std::size_t const surplus = skip_characters(made, longest).size();
        return made.substr(0, made.size() - surplus) + (surplus > 0 ? "..." : "");
    }
};

} // namespace penstock::detail
