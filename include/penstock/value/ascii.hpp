#pragma once

#include <array>
#include <cstddef>
#include <string_view>

// Character tests that no locale can change.
namespace penstock::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_space(char c) { return is_blank(c) || c == '\n' || c == '\r'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

constexpr std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

constexpr bool same_ignoring_case(std::string_view a, std::string_view b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i)
        if (to_lower(a[i]) != to_lower(b[i])) return false;
    return true;
}

constexpr bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() &&
           same_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

/// Edits that turn one name into the other, ignoring case. Only the first 63 bytes count.
constexpr std::size_t edit_distance(std::string_view a, std::string_view b) {
    constexpr std::size_t longest = 63;
    a = a.substr(0, longest);
    b = b.substr(0, longest);
    std::array<std::size_t, longest + 1> costs{};
    for (std::size_t j = 0; j <= b.size(); ++j) costs[j] = j;
    for (char const c : a) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            std::size_t const change = diagonal + (to_lower(c) == to_lower(b[j - 1]) ? 0 : 1);
            std::size_t const skip = (costs[j] < costs[j - 1] ? costs[j] : costs[j - 1]) + 1;
            diagonal = costs[j];
            costs[j] = change < skip ? change : skip;
        }
    }
    return costs[b.size()];
}

/// The position in `names` of the one most like `wanted`; 0 if there are none.
template <class Names>
constexpr std::size_t nearest(std::string_view wanted, Names const& names) {
    std::size_t best = 0;
    std::size_t least = ~std::size_t{0};
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (std::size_t const distance = edit_distance(wanted, names[i]); distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

} // namespace penstock::detail
