#pragma once

#include <penstock/expr/expression.hpp>
#include <penstock/value/utf8.hpp>

#include <boost/regex.hpp>

#include <string>
#include <string_view>

namespace penstock {
namespace detail {

/// A Perl-style regular expression over the characters, not the bytes, of UTF-8 text. It is a template only so
/// that a program without patterns does not compile Boost.Regex's matcher.
template <class Wide = wchar_t>
class text_pattern {
public:
    explicit text_pattern(std::string_view pattern) {
        widen(pattern);
        try {
            regex_.assign(wide_, boost::regex_constants::perl | boost::regex_constants::no_mod_m);
        } catch (boost::regex_error const& problem) {
            fail(cause::usage, "the pattern {} is not valid: {}", excerpt(pattern), problem.what());
        }
    }

    /// Whether all of `text` matches. One object serves one thread; copies are cheap.
    bool matches(std::string_view text) const {
        widen(text);
        return boost::regex_match(wide_.c_str(), wide_.c_str() + wide_.size(), found_, regex_);
    }

private:
    void widen(std::string_view text) const {
        wide_.clear();
        for (std::size_t at = 0; at < text.size();) wide_ += static_cast<Wide>(next_character(text, at));
    }

    boost::basic_regex<Wide> regex_;
    mutable std::basic_string<Wide> wide_;
    mutable boost::match_results<Wide const*> found_;
};

template <class Pattern>
struct matching {
    static constexpr std::string_view name = "matches";
    Pattern pattern;

    bool operator()(std::string_view text, std::string_view) const { return pattern.matches(text); }
};

} // namespace detail

/// Whether all of the text matches a Perl-style regular expression. An invalid one throws at once.
template <expression A, class Pattern = detail::text_pattern<>>
auto matches(A const& text, std::string_view pattern) {
    return detail::call(detail::matching<Pattern>{Pattern(pattern)}, text, pattern);
}

} // namespace penstock
