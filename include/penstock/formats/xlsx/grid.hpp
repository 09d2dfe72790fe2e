#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/calendar.hpp>
#include <penstock/value/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// Excel's addresses, limits and calendar. Columns count from 0 and rows from 1.
namespace penstock::detail::excel {

inline constexpr std::uint32_t max_rows = 1'048'576;
inline constexpr std::uint32_t max_columns = 16'384;

/// Serial 0 of the 1900 system as seen from March 1900 on; before that, Excel counts a leap day that never was.
inline constexpr std::int64_t day_zero_1900 = days_since_1970(1899, 12, 30);
inline constexpr std::int64_t day_zero_1904 = days_since_1970(1904, 1, 1);
inline constexpr std::int64_t false_leap_day = 60;

inline std::string address_of(std::size_t column, std::size_t row) {
    std::string letters;
    for (++column; column > 0; column = (column - 1) / 26)
        letters.insert(letters.begin(), static_cast<char>('A' + (column - 1) % 26));
    return letters + std::to_string(row);
}

/// "B3", "B" or "3".
struct address {
    std::uint32_t letters = 0; ///< The column from 1, or 0.
    std::uint32_t row = 0;     ///< Or 0.

    bool read(std::string_view text) {
        std::size_t at = 0;
        auto const skip_dollar = [&] { at += at < text.size() && text[at] == '$' ? 1 : 0; };
        for (skip_dollar(); at < text.size() && is_letter(text[at]) && letters <= max_columns; ++at)
            letters = letters * 26 + static_cast<std::uint32_t>(to_lower(text[at]) - 'a' + 1);
        for (skip_dollar(); at < text.size() && is_digit(text[at]) && row <= max_rows; ++at)
            if (row = row * 10 + static_cast<std::uint32_t>(text[at] - '0'); row == 0) return false;
        return at == text.size() && letters <= max_columns && row <= max_rows && letters + row > 0;
    }
};

/// A rectangle of cells, with its ends included.
struct cell_range {
    std::uint32_t left = 0, right = max_columns - 1, top = 1, bottom = max_rows;
    bool has_left = false;

    /// Empty text is the whole sheet.
    explicit cell_range(std::string_view text) {
        if (text.empty()) return;
        std::size_t const colon = text.find(':');
        address from;
        address to;
        bool const fits =
            from.read(text.substr(0, colon)) && (colon == std::string_view::npos || to.read(text.substr(colon + 1)));
        has_left = from.letters != 0;
        if (has_left) left = from.letters - 1;
        if (from.row != 0) top = from.row;
        if (to.letters != 0) right = to.letters - 1;
        if (to.row != 0) bottom = to.row;
        if (!fits || left > right || top > bottom)
            fail(cause::usage, "the .range {} is not like B3:F20, B3:F, B:F or B3", excerpt(text));
    }

    bool has_row(std::uint32_t row) const { return row >= top && row <= bottom; }
    bool has_column(std::uint32_t column) const { return column >= left && column <= right; }
};

/// The character that "_x000D_" at the start of `text` stands for, or -1. This is how XLSX holds what XML cannot.
constexpr int escaped_character(std::string_view text) {
    if (text.size() < 7 || text[0] != '_' || text[1] != 'x' || text[6] != '_') return -1;
    int code = 0;
    for (char const c : text.substr(2, 4)) {
        std::size_t const digit = std::string_view("0123456789abcdef").find(to_lower(c));
        if (digit == std::string_view::npos) return -1;
        code = code * 16 + static_cast<int>(digit);
    }
    return code;
}

} // namespace penstock::detail::excel
