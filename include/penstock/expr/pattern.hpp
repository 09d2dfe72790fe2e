#pragma once

#include <penstock/expr/expression.hpp>

#include <functional>
#include <string_view>

namespace penstock {
namespace detail {

/// One object serves one thread; copies are cheap.
using text_test = std::function<bool(std::string_view)>;

template <class = void>
text_test pattern_test_of(std::string_view pattern);

struct matching {
    static constexpr std::string_view name = "matches";
    text_test test;

    bool operator()(std::string_view text, std::string_view) const { return test(text); }
};

} // namespace detail

/// Whether all of the text matches a Perl-style regular expression. An invalid one throws at once.
template <expression A>
auto matches(A const& text, std::string_view pattern) {
    return detail::call(detail::matching{detail::pattern_test_of(pattern)}, text, pattern);
}

} // namespace penstock
