#pragma once

#include <cstddef>
#include <string_view>

namespace penstock {

/// A column's name as a template argument. It is a char array so that compilers print it as a string.
template <std::size_t Size>
struct label {
    char text[Size]{};

    constexpr label(char const (&literal)[Size]) {
        for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
    }
    constexpr std::string_view view() const { return {text, Size - 1}; }
};

namespace detail {

template <label First, label Second>
inline constexpr auto joined_label = [] {
    char text[sizeof First.text + sizeof Second.text]{};
    std::size_t size = 0;
    for (char const c : First.view()) text[size++] = c;
    text[size++] = '_';
    for (char const c : Second.view()) text[size++] = c;
    return label{text};
}();

} // namespace detail
} // namespace penstock
