#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/conversion_options.hpp>

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {

/// A sheet by its name, or by its position among the tabs from 0, hidden ones included.
struct sheet_choice {
    std::string name{};
    std::optional<std::int64_t> index{};

    sheet_choice() = default;
    template <std::convertible_to<std::string_view> Text>
    sheet_choice(Text const& text) : name(std::string_view(text)) {}
    template <std::integral Number>
    sheet_choice(Number position) : index(static_cast<std::int64_t>(position)) {}

    bool is_given() const { return index || !name.empty(); }
};

struct xlsx_options {
    bool all_sheets = false;                  ///< Reads every visible sheet that is not empty.
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{};
    std::string date_format{}; ///< For dates in text cells, as are `date_order` and, for numbers, `decimal_mark`.
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::string file_column{};   ///< A declared column that gets each row's file name.
    std::size_t footer_rows = 0; ///< Filled rows at the end of each sheet that are not data.
    bool header = true;          ///< If false, columns go by position.
    std::string line_column{};   ///< A declared column that gets each row's number in its sheet.
    std::uint64_t max_expanded_size = std::uint64_t{8} << 30;   ///< Of all that is read from one workbook.
    std::uint64_t max_held_size = std::uint64_t{1} << 30;       ///< Of a part kept in memory, such as the strings.
    std::size_t max_record_size = detail::default_record_limit; ///< Of one row's XML.
    std::vector<std::string> null_tokens{};                     ///< More spellings of null, for text too.
    std::map<std::string, std::string> number_formats{};        ///< For writing: Excel's format codes by column.
    std::string range{};                                        ///< The cells to read: "B3:F20", "B3:F", "B:F", "B3".
    bool rollover = false;                                      ///< Writes what a full sheet cannot take to another.
    sheet_choice sheet{};                                       ///< By default the first visible one, or "Sheet1".
    std::string sheet_column{};                                 ///< A declared column that gets each row's sheet name.
    std::string sheet_for_each{};                               ///< Writes a sheet for each value of this column.
    std::vector<sheet_choice> sheets{};                         ///< Reads these, one after the other.
    std::string timezone{};
    bool trim = true; ///< Drops spaces and tabs around text, unless Penstock wrote them.
};

} // namespace penstock
