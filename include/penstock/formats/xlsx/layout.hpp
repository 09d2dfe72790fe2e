#pragma once

#include <penstock/formats/header.hpp>
#include <penstock/formats/xlsx/cutter.hpp>
#include <penstock/formats/xlsx/values.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// What the top of a sheet settles: its header, and how numbers and dates are spelt in its text cells.
namespace penstock::detail::excel {

/// Where a declared column comes from.
struct column_source {
    std::size_t position = nowhere;        ///< Its column in the sheet.
    std::optional<std::string> constant{}; ///< Or else the name of the file or sheet.
    column_options options{};
};

struct sheet_layout {
    std::string name; ///< "book.xlsx[Sheet1]".
    std::shared_ptr<shared_tables const> tables;
    cell_values values;
    declared_columns columns{};
    std::vector<column_source> sources{};
    std::vector<std::size_t> targets{}; ///< For each column of the sheet the declared one that it fills, or `nowhere`.
    bool takes_all = false;             ///< A value without a target makes a bad row.
    std::uint32_t number_before = 0;    ///< Of the last row that the cutter has passed.
    std::uint32_t header_rows = 0;
    std::uint32_t first_data_row = 1;
    std::uint32_t last_data_row = max_rows;
};

inline error damaged_sheet(std::string_view name, std::uint32_t last_row, std::string_view why) {
    return {cause::data, fmt::format("{}:{}: the sheet cannot be read from here on: {}", name, last_row + 1, why)};
}

/// The number of the last row before the footer. It takes a pass over the sheet.
inline std::uint32_t row_before_footer(element_cutter input, sheet_layout const& layout, cell_range const& range,
                                       std::size_t footer_rows) {
    std::deque<std::uint32_t> footer;
    std::uint32_t number = 0;
    raw_rows parsed;
    try {
        input.enter("sheetData", "row", [](markup const&) {});
        arena memory;
        for (bool last = false; !last; memory.clear()) {
            std::string_view const text = input.peek(usual_block_size);
            parsed.parse(text, *layout.tables, range, memory);
            number = parsed.number_after(number);
            if (parsed.damage) throw malformed(*parsed.damage);
            for (raw_row const& row : parsed.rows) {
                if (range.has_row(row.number) && parsed.is_filled(row)) footer.push_back(row.number);
                if (footer.size() > footer_rows) footer.pop_front();
            }
            last = input.ends_after(text.size());
            input.skip(text.size());
        }
    } catch (malformed const& problem) {
        throw damaged_sheet(layout.name, number, problem.what());
    }
    return footer.empty() ? range.bottom : footer.front() - 1;
}

/// Works out the layout of one sheet, and leaves its cutter before the first row with a value.
class sheet_top {
public:
    sheet_top(workbook& book, sheet_entry const& sheet, element_cutter& input, xlsx_options const& options,
              cell_range const& range)
        : options_(options), range_(range), layout_{fmt::format("{}[{}]", book.name(), sheet.name), book.tables(),
                                                    cell_values(book.tables()->from_1904)} {
        if (!options.file_column.empty()) constants_.emplace_back(options.file_column, book.name());
        if (!options.sheet_column.empty()) constants_.emplace_back(options.sheet_column, sheet.name);
        try {
            input.enter("sheetData", "row", [&](markup const& tag) {
                if (tag.name() == "pane") has_two_frozen_rows_ = tag.attribute("ySplit") == "2";
            });
            sample(input);
        } catch (malformed const& problem) {
            throw damaged_sheet(layout_.name, rows_.empty() ? layout_.number_before : rows_.back().number,
                                problem.what());
        }
    }

    bool is_empty() const { return rows_.empty(); }

    /// For declared columns.
    sheet_layout settle(declared_columns const& columns) {
        if (!options_.header) return finish(columns, header_match(columns, with_constants(by_position(columns))), 0, 0);
        std::optional<header_match> best;
        std::size_t at = 0;
        std::uint32_t levels = 1;
        for (std::size_t i = 0; i < std::min(rows_.size(), header_search_rows) && !(best && best->is_whole()); ++i) {
            for (std::uint32_t count = 1; count <= (follows_directly(i) ? 2U : 1U); ++count) {
                header_match match(columns, with_constants(count == 1 ? names_in(i) : joined_names(i)));
                if (best && match.found() <= best->found()) continue;
                best.emplace(std::move(match));
                at = i;
                levels = count;
            }
        }
        if (!best) refuse_empty();
        best->require_whole(where(at));
        return finish(columns, *best, at + 1, levels);
    }

    /// For `untyped`. The first sheet sets `labels`, and later ones must have the same columns.
    sheet_layout settle(std::shared_ptr<column_labels>& labels) {
        if (is_empty() && options_.header) refuse_empty();
        std::uint32_t const levels = !options_.header ? 0 : has_two_levels() ? 2 : 1;
        std::size_t const at = levels == 1 ? guess_header() : levels / 2;
        std::vector<std::string> names = levels == 0   ? std::vector<std::string>()
                                         : levels == 1 ? names_in(at)
                                                       : joined_names(at);
        std::size_t end = 0;
        for (std::size_t i = at; i < rows_.size(); ++i) end = std::max<std::size_t>(end, cells(i).back().column + 1U);
        names.resize(std::max(end, left_) - left_);
        std::size_t const unused = range_.has_left || is_empty() ? 0 : leftmost(at) - left_;
        names.erase(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(unused));
        left_ += unused;
        names = with_constants(distinct_names(std::move(names)));
        if (!labels) labels = untyped_labels(names, kind::any, {.line = options_.line_column});
        declared_columns const columns(*labels, conversion_options::from(options_), {.line = options_.line_column});
        header_match const match(columns, names);
        if (!is_empty()) match.require_whole(where(at));
        match.require_no_more(where(at));
        layout_.takes_all = true;
        return finish(columns, match, levels == 0 ? 0 : at + 1, levels);
    }

private:
    static constexpr std::size_t max_note_rows = 20;
    /// Longer text is a note. It would be repeated in the name of each column below.
    static constexpr std::size_t longest_group_name = 1024;
    static constexpr std::size_t largest_sample_size = std::size_t{4} << 20;

    void sample(element_cutter& input) {
        for (std::size_t size = usual_block_size;;) {
            std::string_view const text = input.peek(size);
            memory_.clear();
            parsed_.parse(text, *layout_.tables, range_, memory_);
            std::uint32_t const last = parsed_.number_after(layout_.number_before);
            if (parsed_.damage) throw damaged_sheet(layout_.name, last, *parsed_.damage);
            rows_.clear();
            for (raw_row const& row : parsed_.rows)
                if (range_.has_row(row.number) && parsed_.is_filled(row)) rows_.push_back(row);
            if (input.ends_after(text.size()) || last >= range_.bottom) break;
            if (rows_.empty() && (options_.header || last < range_.top)) {
                input.skip(text.size());
                layout_.number_before = last;
            } else if (rows_.size() >= header_search_rows + evidence_rows || size >= largest_sample_size) {
                break;
            } else {
                size *= 2;
            }
        }
        left_ = range_.has_left || is_empty() ? range_.left : leftmost(0);
    }

    std::span<raw_cell const> cells(std::size_t row) const { return parsed_.cells_of(rows_[row]); }
    std::ptrdiff_t filled(std::size_t row) const { return std::ranges::count_if(cells(row), &raw_cell::is_filled); }
    bool follows_directly(std::size_t row) const { return row > 0 && rows_[row - 1].number + 1 == rows_[row].number; }

    std::string where(std::size_t row) const {
        return is_empty() ? layout_.name : fmt::format("{}:{}", layout_.name, rows_[row].number);
    }

    [[noreturn]] void refuse_empty() const {
        fail(cause::data, "{}: the {} is empty, so it has no header", layout_.name,
             options_.range.empty() ? "sheet" : "range");
    }

    std::size_t leftmost(std::size_t from) const {
        std::size_t least = max_columns;
        for (std::size_t i = from; i < rows_.size(); ++i) least = std::min<std::size_t>(least, cells(i)[0].column);
        return least;
    }

    std::vector<std::string> names_in(std::size_t row) const {
        std::vector<std::string> names(cells(row).back().column + 1U - left_);
        for (raw_cell const& each : cells(row)) names[each.column - left_] = layout_.values.shown(each);
        return names;
    }

    /// A name in the row above stands for all columns up to its next cell, and gives "above_below".
    std::vector<std::string> joined_names(std::size_t row) const {
        std::vector<std::string> names = names_in(row);
        std::span<raw_cell const> above = cells(row - 1);
        std::string group;
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (!above.empty() && above[0].column == left_ + i) {
                group = layout_.values.shown(above[0]);
                if (group.size() > longest_group_name) group.clear();
                above = above.subspan(1);
            }
            if (!group.empty()) names[i] = fmt::format("{}_{}", group, names[i]);
        }
        return names;
    }

    /// The header of a pivot with several values, as it is written here.
    bool has_two_levels() const {
        return has_two_frozen_rows_ && rows_.size() > 1 && rows_[1].number == 2 && filled(0) > 1 &&
               cells(0)[0].column == 0 && cells(0)[0].size == 0;
    }

    /// Without names to look for: the first row that is more than a title of one cell.
    std::size_t guess_header() const {
        std::size_t const count = std::min(rows_.size(), header_search_rows);
        // Notes of several cells are titles too if a blank row parts them from a header twice as wide.
        for (std::size_t i = 1, widest = 0; i < std::min(count, max_note_rows); ++i) {
            widest = std::max(widest, static_cast<std::size_t>(filled(i - 1)));
            if (widest > 1 && !follows_directly(i) && std::cmp_greater_equal(filled(i), 2 * widest) &&
                std::ranges::all_of(cells(i), [](raw_cell const& each) { return each.type == stored::text; }))
                return i;
        }
        std::size_t titles = 0;
        while (titles < count && filled(titles) == 1) ++titles;
        std::size_t wide = 0;
        for (std::size_t i = titles; i < count; ++i) wide += filled(i) > 1 ? 1 : 0;
        if (titles == count || titles == 0) return 0;
        // One name over the second of two columns is a header whose first name is empty.
        if (follows_directly(titles) && filled(titles) == 2 && cells(titles - 1)[0].column > cells(titles)[0].column)
            return titles - 1;
        // A table of one column may have a note beside a few of its values.
        bool const stands_apart = !follows_directly(titles);
        return stands_apart || (wide >= 2 && wide >= titles && wide * 2 > count - titles) ? titles : 0;
    }

    std::vector<std::string> by_position(declared_columns const& columns) {
        left_ = range_.left;
        std::vector<std::string> names;
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (columns.is_read(i) && columns.name(i) != options_.file_column &&
                columns.name(i) != options_.sheet_column)
                names.push_back(columns.name(i));
        return names;
    }

    /// The file's and the sheet's name are matched as if they were the last columns.
    std::vector<std::string> with_constants(std::vector<std::string> names) const {
        for (auto const& [name, value] : constants_) names.push_back(name);
        return names;
    }

    sheet_layout finish(declared_columns const& columns, header_match const& match, std::size_t first_data,
                        std::uint32_t header_rows) {
        layout_.columns = columns;
        layout_.header_rows = header_rows;
        layout_.last_data_row = range_.bottom;
        layout_.first_data_row = header_rows == 0 ? range_.top : rows_[first_data - 1].number + 1;
        std::size_t const width = match.header().size() - constants_.size();
        layout_.targets.assign(left_ + width, nowhere);
        auto const conversion = conversion_options::from(options_);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            column_source& source = layout_.sources.emplace_back();
            source.options = conversion.of(columns.name(i));
            std::size_t const at = match.positions()[i];
            if (at < width) layout_.targets[source.position = left_ + at] = i;
            else if (at != nowhere) source.constant = constants_[at - width].second;
        }
        for (std::size_t i = first_data; i < std::min(rows_.size(), first_data + evidence_rows); ++i)
            for (raw_cell const& each : cells(i))
                if (each.type == stored::text && each.column < layout_.targets.size() &&
                    layout_.targets[each.column] != nowhere)
                    layout_.columns[layout_.targets[each.column]].observe(each.text());
        return std::move(layout_);
    }

    xlsx_options const& options_;
    cell_range const& range_;
    sheet_layout layout_;
    std::vector<std::pair<std::string, std::string>> constants_;
    bool has_two_frozen_rows_ = false;
    arena memory_;
    raw_rows parsed_;
    std::vector<raw_row> rows_; ///< Those in the range that show something.
    std::size_t left_ = 0;      ///< The column of the first name.
};

} // namespace penstock::detail::excel
