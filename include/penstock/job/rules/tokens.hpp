#pragma once

#include <penstock/job/rules/source.hpp>
#include <penstock/value/ascii.hpp>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

struct rule_token {
    enum class form : std::uint8_t { word, quoted_name, text, number, sign, rule_end, input_end };

    form type;
    std::string value; ///< Without its quotes.
    std::size_t begin;
    std::size_t end;

    /// Whether it is one of these signs, or in any case one of these words.
    bool is(std::initializer_list<std::string_view> choices) const {
        return (type == form::word || type == form::sign) &&
               std::ranges::any_of(choices, [&](std::string_view each) { return same_ignoring_case(value, each); });
    }
    bool is_operator_word() const { return is({"and", "or", "not", "in", "between", "is"}); }
};

/// Cuts UTF-8 text into tokens. A line end is the end of a rule, unless the rule plainly goes on.
class rule_scanner {
    using form = rule_token::form;

public:
    /// Comments in `source` become spaces, so that a rule's text can serve as its name.
    explicit rule_scanner(rule_source& source) : source_(source), text_(source.written.text) {}

    std::vector<rule_token> scan() && {
        while (at_ < text_.size()) {
            char const c = text_[at_];
            if (is_blank(c)) ++at_;
            else if (rest().starts_with(no_break_space)) at_ += no_break_space.size();
            else if (c == '#') skip_comment();
            else if (c == '\n' || c == ';') end_rule(c == ';');
            else if (c == '\'' || c == '"' || c == '`') take_quoted(c);
            else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) take_number();
            else if (c != '.' && in_word()) take_word();
            else take_sign();
        }
        if (!open_.empty()) source_.refuse(open_.back(), "this ( is never closed");
        std::size_t const end = tokens_.empty() ? 0 : tokens_.back().end;
        tokens_.push_back({form::input_end, {}, end, end});
        return std::move(tokens_);
    }

private:
    static constexpr std::string_view no_break_space = "\u00A0";

    std::string_view rest() const { return text_.substr(at_); }
    char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n'; }

    /// Dashes, curly quotes and signs such as ≤, which word processors put in place of the plain ones.
    bool at_typographic_sign() const {
        return rest().starts_with("\xE2\x80") || rest().starts_with("\xE2\x88") || rest().starts_with("\xE2\x89");
    }
    bool in_word() const {
        char const c = peek();
        if ((c & 0x80) != 0) return !at_typographic_sign() && !rest().starts_with(no_break_space);
        return is_letter(c) || is_digit(c) || c == '_' || c == '.';
    }

    void add(form type, std::size_t begin, std::string value) {
        rule_token made{type, std::move(value), begin, at_};
        if (made.is({"and", "or", "&&", "||"}) && !tokens_.empty() && tokens_.back().type == form::rule_end &&
            tokens_.back().value.empty())
            tokens_.pop_back();
        tokens_.push_back(std::move(made));
    }
    void add(form type, std::size_t begin) { add(type, begin, std::string(text_.substr(begin, at_ - begin))); }

    void skip_comment() {
        while (peek() != '\n') source_.written.text[at_++] = ' ';
    }

    void end_rule(bool is_written) {
        ++at_;
        if (is_written) return add(form::rule_end, at_ - 1);
        if (tokens_.empty() || !open_.empty()) return;
        rule_token const& last = tokens_.back();
        if (last.type == form::rule_end || last.is_operator_word() || (last.type == form::sign && last.value != ")"))
            return;
        tokens_.push_back({form::rule_end, {}, last.end, last.end});
    }

    void take_quoted(char quote) {
        std::size_t const begin = at_++;
        std::string value;
        for (; peek() != quote || peek(1) == quote; at_ += peek() == quote ? 2 : 1) {
            if (peek() == '\n') source_.refuse(begin, "this quote is not closed on its line");
            value += peek();
        }
        ++at_;
        add(quote == '\'' ? form::text : form::quoted_name, begin, std::move(value));
    }

    void take_number() {
        std::size_t const begin = at_;
        while (in_word() || ((peek() == '-' || peek() == '+') && to_lower(text_[at_ - 1]) == 'e')) ++at_;
        add(form::number, begin);
    }

    void take_word() {
        std::size_t const begin = at_;
        while (in_word()) ++at_;
        add(form::word, begin);
    }

    void take_sign() {
        std::size_t const begin = at_;
        if (rest().starts_with("--") || rest().starts_with("//")) source_.refuse(at_, "a comment starts with #");
        for (std::string_view const sign :
             {"==", "!=", "<>", "<=", ">=", "&&", "||", "=", "<", ">", "!", "+", "-", "*", "/", "%", "(", ")", ","}) {
            if (!rest().starts_with(sign)) continue;
            if (sign == "(") open_.push_back(at_);
            if (sign == ")" && open_.empty()) source_.refuse(at_, "this ) closes nothing");
            if (sign == ")") open_.pop_back();
            at_ += sign.size();
            return add(form::sign, begin);
        }
        bool const is_typographic = at_typographic_sign();
        next_character(text_, at_);
        source_.refuse(begin, fmt::format("{} has no meaning here{}", excerpt(text_.substr(begin, at_ - begin)),
                                          is_typographic ? "; type plain signs, such as ' \" - and <=" : ""));
    }

    rule_source& source_;
    std::string_view text_;
    std::size_t at_ = 0;
    std::vector<rule_token> tokens_;
    std::vector<std::size_t> open_; ///< Of each ( that is not closed yet.
};

} // namespace penstock::detail
