#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/csv/decoder.hpp>
#include <penstock/formats/csv/format.hpp>
#include <penstock/formats/csv/layout.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Blocks are cut at line ends and scanned on the guess that a record starts there. That holds unless the
/// previous block ended inside quotes; then its unfinished record is put in front and the block is scanned again.
class csv_reader final : public reader {
public:
    csv_reader(place const& where, csv_options options, read_context const& run)
        : options_(std::move(options)), block_size_(run.morsel_size), untyped_(run.is_untyped()) {
        options_.max_record_size = usable_record_limit(options_.max_record_size);
        if (!untyped_) columns_ = {run.columns, conversion_options::from(options_), provenance_columns::from(options_)};
        inputs_ = where.read(run.stop, options_.encoding);
    }

    bool claim(morsel& piece) override {
        auto& block = piece.local<csv_block>(this);
        block.starts_input = !input_;
        bool const has_input = input_ || open_next();
        piece.labels = labels_;
        block.input = input_;
        if (!has_input) return false;
        block.layout = layout_;
        input_->claim(block.lines);
        if (block.lines.last) input_.reset();
        return true;
    }

    void scan(morsel& piece) override {
        auto& block = piece.local<csv_block>(this);
        block.input->fill(block.lines);
        block.is_scanned = false;
        if (!guesses_badly_.load(std::memory_order_relaxed)) block.scan();
    }

    void confirm(morsel& piece) override {
        auto& block = piece.local<csv_block>(this);
        if (block.starts_input) next_line_ = block.layout->top_lines + 1;
        if (block.lines.last) block.input->check_unchanged();
        block.input.reset();
        block.first_line = next_line_;
        block.damage.reset();
        block.size = block.footer_rows = 0;
        unterminated_ = (unterminated_ && !block.starts_input) || block.lines.unterminated;
        bool const is_wrong = !carried_.empty();
        if (std::exchange(was_wrong_, is_wrong) == is_wrong && guesses_badly_ != is_wrong) guesses_badly_ = is_wrong;
        if (is_wrong && !take_carried(block)) return block.index.clear();
        if (is_wrong || !block.is_scanned) block.scan();
        std::string_view const text = block.lines.text();
        std::size_t const whole = block.text().whole_size();
        block.size = options_.footer_rows > 0 ? before_footer(block) : whole;
        next_line_ += block.index.lines - count_lines(text.substr(block.size));
        if (!block.lines.last) carried_.append(text.substr(block.size));
        scanned_ = carried_.size();
        find_damage(block, whole);
    }

    void decode(morsel& piece) override {
        csv_decoder(piece.local<csv_block>(this), piece, options_.max_record_size).run();
    }

private:
    bool open_next() {
        std::optional<input> next = inputs_();
        if (!next) return false;
        input_ = std::make_shared<line_cutter>(std::move(*next), block_size_, options_.max_record_size, true);
        csv_top top(*input_, options_);
        layout_ = std::make_shared<csv_layout>(untyped_ ? top.settle(labels_) : top.settle(columns_));
        return true;
    }

    /// Puts what earlier blocks left in front of this one. To keep the time linear, that waits until the text
    /// has doubled since its last scan; false if it has not.
    bool take_carried(csv_block& block) {
        carried_.append(block.lines.text());
        if (carried_.size() < std::min(2 * scanned_, options_.max_record_size) && !block.lines.last &&
            !block.lines.overlong)
            return false;
        block.lines.bytes.swap(carried_);
        block.lines.begin = 0;
        block.lines.seal();
        carried_.clear();
        return true;
    }

    /// The size of the text before the records that are the footer, if the input ends here.
    std::size_t before_footer(csv_block& block) const {
        csv_text const text = block.text();
        std::vector<std::size_t> starts;
        text.for_each(block.layout->width, [&](csv_record record) {
            if (!text.is_comment(record) && !text.is_blank(record, false)) starts.push_back(text.begin_of(record));
            return true;
        });
        std::size_t const count = std::min(starts.size(), options_.footer_rows);
        if (block.lines.last) block.footer_rows = count;
        return count == 0 ? text.whole_size() : starts[starts.size() - count];
    }

    void find_damage(csv_block& block, std::size_t whole) const {
        std::string const& name = block.layout->name;
        std::size_t const open = block.lines.text().size() - whole;
        std::size_t const line = next_line_ + count_lines(block.lines.text().substr(block.size, whole - block.size));
        if (block.lines.overlong || open > options_.max_record_size)
            block.damage = record_too_large(name, line, options_.max_record_size, open > 0);
        else if (block.lines.last && open > 0)
            block.damage.emplace(cause::data, fmt::format("{}:{}: a quote in this record is never closed", name, line));
        else if (block.lines.last && unterminated_ && options_.require_last_line_end)
            block.damage = no_last_line_end(name, line - 1);
    }

    csv_options options_;
    std::size_t block_size_;
    bool untyped_;
    declared_columns columns_;
    std::atomic<bool> guesses_badly_ = false; ///< After two wrong guesses in a row, until two would have been right.
    // Used in `claim`.
    input_series inputs_;
    std::shared_ptr<line_cutter> input_;
    std::shared_ptr<csv_layout const> layout_;
    std::shared_ptr<column_labels> labels_;
    // Used in `confirm`.
    buffer<char> carried_;
    std::size_t scanned_ = 0;
    std::size_t next_line_ = 1;
    bool unterminated_ = false;
    bool was_wrong_ = false;
};

template <class>
std::unique_ptr<reader> open_format(type_tag<csv_reader>, place const& where, csv_options const& options,
                                    read_context const& run) {
    return std::make_unique<csv_reader>(where, options, run);
}

} // namespace penstock::detail
