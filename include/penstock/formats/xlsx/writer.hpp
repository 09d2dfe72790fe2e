#pragma once

#include <penstock/engine/writer.hpp>
#include <penstock/formats/declared_columns.hpp>
#include <penstock/formats/xlsx/options.hpp>
#include <penstock/formats/xlsx/shared_book.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail::excel {

/// Rows become XML on all threads, and are then numbered and dealt to their sheets in order.
class sheet_writer final : public writer {
public:
    sheet_writer(place const& where, xlsx_options options, write_context const& run) : options_(std::move(options)) {
        std::string const& name = options_.sheet.name;
        if (options_.sheet.index || options_.all_sheets || !options_.sheets.empty() || !options_.range.empty() ||
            options_.footer_rows > 0)
            fail(cause::usage,
                 "{}: a sheet is written whole and by name, not by position, .sheets, .range or .footer_rows",
                 where.name());
        if (!name.empty() && !options_.sheet_for_each.empty())
            fail(cause::usage, "{}: set either .sheet or .sheet_for_each", where.name());
        if (!name.empty() && allowed_sheet_name(name) != name)
            fail(cause::usage, "{}: Excel allows no sheet named {}; {} would do", where.name(), excerpt(name),
                 excerpt(allowed_sheet_name(name)));
        book_ = run.outputs.shared<shared_book>("xlsx " + where.identity(),
                                                [&] { return std::make_shared<shared_book>(where, run); });
        number_ = book_->join(name);
    }

    void begin(schema const& columns) override {
        columns_ = &columns;
        if (columns.size() > max_columns)
            fail(cause::data, "{}: there are {} columns, and a sheet of Excel holds {}", book_->name(), columns.size(),
                 max_columns);
        look_->widths.resize(columns.size());
        styles_.resize(columns.size());
        for (auto const& [name, format] : options_.number_formats) choose_format(name, format);
        if (!options_.sheet_for_each.empty())
            key_ = require_column(columns, options_.sheet_for_each, ".sheet_for_each");
        if (options_.header) encode_header();
    }

    void encode(morsel& piece) override {
        auto& made = piece.local<encoded_rows>(this);
        made.cells.clear();
        made.ends.clear();
        made.widths.assign(columns_->size(), 0);
        cell_encoder encoder(made.cells);
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            piece.current = piece.rows.records[row];
            for (std::size_t i = 0; i < columns_->size(); ++i)
                made.widths[i] = std::max(made.widths[i], encoder.add(piece.rows[row][i], (*columns_)[i], styles_[i]));
            made.ends.push_back(made.cells.size());
        }
        piece.current = no_record;
    }

    void append(morsel& piece) override {
        auto const& made = piece.local<encoded_rows>(this);
        for (std::size_t i = 0; i < made.widths.size(); ++i)
            look_->widths[i] = std::max(look_->widths[i], made.widths[i] + (styles_[i] != style::general ? 6 : 0));
        for (std::size_t row = 0, begin = 0; row < piece.rows.size(); begin = made.ends[row++]) {
            piece.current = piece.rows.records[row];
            add_row(sheet_for(piece.rows[row]), made.cells.text().substr(begin, made.ends[row] - begin));
        }
        piece.current = no_record;
        if (pending_size_ >= max_pending_size) flush_all();
    }

    void finish() override {
        if (open_.empty()) start(open_[{}], {});
        flush_all();
        book_->leave();
    }

private:
    static constexpr std::size_t max_pending_size = std::size_t{1} << 20;

    struct encoded_rows {
        buffer<char> cells;
        buffer<std::size_t> ends; ///< Of each row's cells.
        std::vector<std::size_t> widths;
    };

    struct open_sheet {
        spooled_sheet* sheet = nullptr;
        buffer<char> pending;
    };

    /// The name of a pivot's value stands for all its columns.
    void choose_format(std::string const& name, std::string const& format) {
        bool found = false;
        for (std::size_t i = 0; i < columns_->size(); ++i) {
            bool const is_own = (*columns_)[i].name == name;
            if (!is_own && group_of(i) != name) continue;
            if (is_own || styles_[i] == style::general) styles_[i] = book_->style_for(format);
            found = true;
        }
        if (!found) require_column(*columns_, name, ".number_formats");
    }

    std::string_view group_of(std::size_t i) const {
        auto const& levels = (*columns_)[i].levels;
        return levels.size() == 2 ? std::string_view(levels[0]) : "";
    }

    void encode_header() {
        buffer<char> upper;
        buffer<char> lower;
        constexpr std::size_t filter_button = 3;
        for (std::size_t i = 0; i < columns_->size(); ++i) {
            column const& each = (*columns_)[i];
            std::string_view const group = group_of(i);
            bool const is_left = each.type >= kind::instant; // Numbers and dates stand to the right.
            look_->widths[i] = cell_encoder(lower).add_text(group.empty() ? each.name : each.levels[1], each.name,
                                                            is_left ? style::header : style::centred_header) +
                               filter_button;
            if (!group.empty() && i > 0 && group == group_of(i - 1)) {
                look_->groups.back().second = i;
                upper.append(fmt::format("<c s=\"{}\"/>", static_cast<int>(style::centred_header)));
                continue;
            }
            // Empty text ends the group before it, for a reader.
            std::size_t const width = cell_encoder(upper).add_text(group, each.name, style::centred_header);
            if (!group.empty()) look_->groups.emplace_back(i, i);
            if (i + 1 == columns_->size() || group != group_of(i + 1))
                look_->widths[i] = std::max(look_->widths[i], width);
        }
        if (!look_->groups.empty()) header_.emplace_back(upper.text());
        header_.emplace_back(lower.text());
        look_->header_rows = static_cast<std::uint32_t>(header_.size());
    }

    open_sheet& sheet_for(cell const* row) {
        key_text_.clear();
        if (key_ != nowhere) append_text(key_text_, row[key_], (*columns_)[key_]);
        auto found = open_.find(key_text_.text());
        if (found == open_.end()) found = open_.try_emplace(std::string(key_text_.text())).first;
        open_sheet& target = found->second;
        if (target.sheet != nullptr && target.sheet->rows < max_rows) [[likely]]
            return target;
        if (target.sheet != nullptr && !options_.rollover)
            fail(cause::data,
                 "{}: a sheet of Excel holds {} rows, and this one is more; set .rollover to go on in another",
                 book_->name(), max_rows);
        start(target, key_ != nowhere ? std::optional(found->first) : std::nullopt);
        return target;
    }

    void start(open_sheet& target, std::optional<std::string> const& key) {
        flush(target);
        bool const is_named = !options_.sheet.name.empty();
        std::string name = is_named ? options_.sheet.name : key.value_or(fmt::format("Sheet{}", number_ + 1));
        target.sheet = &book_->add_sheet(number_, std::move(name), is_named && target.sheet == nullptr, look_);
        for (std::string const& cells : header_) add_row(target, cells);
    }

    void add_row(open_sheet& target, std::string_view cells) {
        buffer<char>& out = target.pending;
        out.append("<row r=\"");
        out.end_at(put_natural(out.room(scalar_room), ++target.sheet->rows));
        out.append("\">");
        out.append(cells);
        out.append("</row>");
        pending_size_ += cells.size();
    }

    void flush(open_sheet& target) {
        if (!target.pending.empty()) book_->append(*target.sheet, target.pending.text());
        if (open_.size() == 1) target.pending.clear();
        else target.pending = {};
    }

    void flush_all() {
        for (auto& [key, target] : open_) flush(target);
        pending_size_ = 0;
    }

    xlsx_options options_;
    std::shared_ptr<shared_book> book_;
    std::size_t number_ = 0;
    schema const* columns_ = nullptr;
    std::vector<style> styles_; ///< The user's.
    std::size_t key_ = nowhere;
    std::vector<std::string> header_;
    // Used in `append`.
    std::shared_ptr<table_look> look_ = std::make_shared<table_look>();
    std::map<std::string, open_sheet, std::less<>> open_;
    buffer<char> key_text_;
    std::size_t pending_size_ = 0;
};

} // namespace penstock::detail::excel
