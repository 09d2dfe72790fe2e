#pragma once

#include <penstock/formats/json/checker.hpp>
#include <penstock/formats/json/cutters.hpp>
#include <penstock/formats/json/span.hpp>
#include <penstock/value/utf8_check.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// What stands where a record should.
struct json_record {
    enum outcome : std::uint8_t { good, bad, fatal, unfinished };

    outcome state = good;
    json_span object{};
    std::string problem{};
    char const* where = nullptr; ///< Of a fatal problem.
};

/// Goes through the records of a confirmed piece.
class json_cursor {
public:
    json_cursor(json_piece const& piece, bool has_lines, json_options const& options)
        : piece_(piece), options_(options), has_lines_(has_lines), at_(piece.text().data()),
          end_(at_ + piece.text().size()), filled_end_(end_) {
        while (filled_end_ > at_ && is_space(filled_end_[-1])) --filled_end_;
    }

    char const* position() const { return at_; }

    /// Moves to the start of the next record, and calls `blank()` for each empty line on the way.
    template <class Blank>
    [[gnu::always_inline]] bool find_record(Blank blank) {
        if (has_lines_) {
            while (is_space(*at_))
                if (take_line_end()) blank();
            return at_ < end_;
        }
        at_ = skip_json_space(at_);
        if (at_ >= end_) return false;
        lacks_comma_ = *at_ != ',';
        if (!lacks_comma_) at_ = skip_json_space(at_ + 1);
        return true;
    }

    /// Steps over the record if a well-formed object that ends at `end` is all of it.
    [[gnu::always_inline]] bool accept(char const* end) {
        if (end == nullptr || lacks_comma_ || static_cast<std::size_t>(end - at_) > options_.max_record_size)
            return false;
        if (has_lines_) {
            while (is_blank(*end)) ++end;
            if (*end != '\n' && *end != '\r') return false;
        }
        at_ = end;
        if (has_lines_) take_line_end();
        return true;
    }

    /// Checks the record and steps over it.
    json_record read(json_checker& checker, arena& memory) {
        if (lacks_comma_) return {json_record::fatal, {}, "malformed JSON: expected \",\" or \"]\"", at_};
        std::string_view const rest(at_, end_);
        std::string_view text = rest;
        if (has_lines_) text = trimmed({at_, line_end()});
        else if (cell whole; *at_ == '{' && json_walker({at_, std::max(at_, filled_end_)}, memory).value(whole))
            text = whole.text();
        bool const is_small = text.size() <= options_.max_record_size;
        bool const is_good = *at_ == '{' && is_small && checker.accepts(text, options_.max_depth);
        json_record found = is_good ? json_record{.object = {{}, text}} : explain(has_lines_ ? text : rest, text);
        at_ += text.size();
        if (has_lines_)
            while (!take_line_end()) {}
        return found;
    }

private:
    char const* line_end() const {
        return std::find_if(at_, end_, [](char c) { return c == '\n' || c == '\r'; });
    }

    /// Steps over one byte or a CRLF, and says whether that ended a line.
    bool take_line_end() {
        char const c = *at_++;
        if (c == '\r' && *at_ == '\n') ++at_;
        return c == '\n' || c == '\r';
    }

    /// Finds what is wrong with the record at the start of `text`. In a document, it also sets its `extent`.
    [[gnu::cold]] json_record explain(std::string_view text, std::string_view& extent) const {
        json_syntax syntax(options_.max_depth);
        std::size_t size = 0;
        bool fits = true;
        for (; size < text.size() && size <= options_.max_record_size && (has_lines_ || !syntax.is_complete()); ++size)
            if (fits = syntax.take(text[size]); !fits) break;
        if (size > options_.max_record_size) return {json_record::fatal, {}, too_large(), at_};
        if (fits && !syntax.is_complete() && piece_.is_unfinished) return {json_record::unfinished};
        // The byte after the text ends a number, or shows what a document lacks.
        if (fits && !syntax.is_complete() && !has_lines_) fits = syntax.take(piece_.next_byte);
        else if (fits && syntax.depth() == 0 && is_digit(text.back())) syntax.take(' ');
        if (syntax.is_complete() && (fits || !has_lines_)) {
            if (!has_lines_) extent = text.substr(0, size);
            return {json_record::bad,
                    {},
                    text[0] == '{'   ? "a string has a \\u escape for half of a surrogate pair, which is no character"
                    : text[0] == '[' ? "the record is an array, not an object"
                                     : "the record is not an object"};
        }
        bool const is_cut = has_lines_ && fits && piece_.unterminated && line_end() + 1 == end_;
        std::string problem = is_cut ? "the record is cut off: the input ends before it does"
                              : fits ? "malformed JSON: the line ends before its record does"
                                     : syntax.problem();
        std::size_t from = size - std::min<std::size_t>(size, 30);
        while (from < size && continues_character(text[from])) ++from;
        if (!fits && !syntax.is_misencoded() && size > 0)
            problem += " after " + excerpt(text.substr(from, size - from));
        if (has_lines_ && fits && size == 1) problem += "; for one document on many lines, use ps::json";
        std::size_t const invalid = has_lines_ && !is_cut ? find_invalid_utf8(text) : nowhere;
        if (invalid != nowhere) problem = json_syntax::not_utf8(text[invalid]);
        bool const is_fatal = !has_lines_ || is_cut || invalid != nowhere;
        return {is_fatal ? json_record::fatal : json_record::bad, {}, std::move(problem), at_ + size};
    }

    std::string too_large() const {
        return fmt::format("the record is larger than the .max_record_size of {} bytes{}", options_.max_record_size,
                           piece_.is_single ? "; if it holds the records, name their path with .records" : "");
    }

    json_piece const& piece_;
    json_options const& options_;
    bool has_lines_;
    bool lacks_comma_ = false;
    char const* at_;
    char const* end_;
    char const* filled_end_; ///< Before any white space at the end.
};

} // namespace penstock::detail
