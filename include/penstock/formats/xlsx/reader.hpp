#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/formats/xlsx/decoder.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

namespace penstock::detail::excel {

/// One thread at a time expands a sheet and cuts it between rows; all threads parse and convert the blocks.
class sheet_reader final : public reader {
public:
    sheet_reader(place const& where, xlsx_options options, read_context const& run)
        : options_(std::move(options)), range_(options_.range), block_size_(run.morsel_size),
          untyped_(run.is_untyped()) {
        if (int{options_.all_sheets} + int{options_.sheet.is_given()} + int{!options_.sheets.empty()} > 1)
            fail(cause::usage, "set only one of .all_sheets, .sheet and .sheets");
        options_.max_record_size = usable_record_limit(options_.max_record_size);
        if (!untyped_) {
            columns_ = {run.columns, conversion_options::from(options_), {.line = options_.line_column}};
            if (!options_.file_column.empty()) require_column(run.columns, options_.file_column, ".file_column");
            if (!options_.sheet_column.empty()) require_column(run.columns, options_.sheet_column, ".sheet_column");
        }
        inputs_ = where.read(run.stop);
    }

    bool claim(morsel& piece) override {
        auto& block = piece.local<sheet_block>(this);
        block.starts_sheet = !input_;
        bool const has_input = input_ || open_next();
        piece.labels = labels_;
        if (!has_input) return false;
        block.layout = layout_;
        block.text.clear();
        block.cut_short.reset();
        try {
            // Few bytes of XML can make a wide row or repeat a long string, so then blocks are small.
            std::size_t const size = std::min(
                block_size_for(block_size_, layout_->sources.size(), std::string_view("<row><c/></row>").size()),
                (std::size_t{2} << 30) / (layout_->tables->longest_string + 1));
            block.text.append(input_->peek(size));
        } catch (malformed const& problem) {
            block.cut_short = problem.what();
        }
        bool const is_last = block.cut_short || input_->ends_after(block.text.size());
        input_->skip(block.text.size());
        if (is_last) {
            input_.reset();
            book_->zip().check_unchanged();
        }
        return true;
    }

    void scan(morsel& piece) override {
        auto& block = piece.local<sheet_block>(this);
        block.parsed.parse(block.text.text(), *block.layout->tables, range_, piece.memory);
        if (block.cut_short) block.parsed.damage = block.cut_short;
    }

    void confirm(morsel& piece) override {
        auto& block = piece.local<sheet_block>(this);
        block.number_before = block.starts_sheet ? 0 : last_number_;
        last_number_ = block.parsed.number_after(block.starts_sheet ? block.layout->number_before : last_number_);
        block.last_number = last_number_;
    }

    void decode(morsel& piece) override { block_decoder(piece.local<sheet_block>(this), piece, range_).run(); }

private:
    bool open_next() {
        while (true) {
            if (!book_ || next_sheet_ == book_->chosen().size()) {
                book_.reset();
                std::optional<input> next = inputs_();
                if (!next) return false;
                book_ = std::make_unique<workbook>(std::move(*next), options_);
                next_sheet_ = 0;
                has_table_ = false;
            }
            sheet_entry const& sheet = book_->chosen()[next_sheet_++];
            input_ = std::make_unique<element_cutter>(book_->zip(), sheet.path, false, options_.max_record_size);
            sheet_top top(*book_, sheet, *input_, options_, range_);
            bool const is_only_hope = !has_table_ && next_sheet_ == book_->chosen().size();
            if (options_.all_sheets && top.is_empty() && !is_only_hope) {
                input_.reset();
                continue;
            }
            sheet_layout layout = settle(top);
            if (options_.footer_rows > 0)
                layout.last_data_row = row_before_footer({book_->zip(), sheet.path, false, options_.max_record_size},
                                                         layout, range_, options_.footer_rows);
            layout_ = std::make_shared<sheet_layout>(std::move(layout));
            has_table_ = true;
            return true;
        }
    }

    sheet_layout settle(sheet_top& top) {
        try {
            return untyped_ ? top.settle(labels_) : top.settle(columns_);
        } catch (error const& problem) {
            throw error(problem.why(), problem.what() + (problem.why() == cause::data ? book_->sheet_hint() : ""));
        }
    }

    xlsx_options options_;
    cell_range range_;
    std::size_t block_size_;
    bool untyped_;
    declared_columns columns_;
    // Used in `claim`.
    input_series inputs_;
    std::unique_ptr<workbook> book_;
    std::size_t next_sheet_ = 0;
    bool has_table_ = false;
    std::unique_ptr<element_cutter> input_;
    std::shared_ptr<sheet_layout const> layout_;
    std::shared_ptr<column_labels> labels_;
    // Used in `confirm`.
    std::uint32_t last_number_ = 0;
};

} // namespace penstock::detail::excel
