#pragma once

#include <penstock/formats/json/envelope.hpp>
#include <penstock/formats/json/outline.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/line_count.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

// A cutter turns one input into pieces of whole records, through the same three steps as a reader.
namespace penstock::detail {

/// Where a piece of records stands in its input.
struct json_position {
    std::size_t line = 1;
    std::size_t record = 0; ///< In a document, the index in its array.
};

/// What follows a piece of records.
struct json_ending {
    char next_byte = 0;            ///< In a document, the comma or bracket after the text.
    bool is_single = false;        ///< The document has one object in place of an array.
    bool is_unfinished = false;    ///< The text may end within a record, for the reason in `damage`.
    std::optional<error> damage{}; ///< What ends the run after these records.
};

/// Once confirmed, whole lines of JSON Lines, or whole records of a document with a comma before each.
struct json_piece : line_block, json_ending {
    json_outline outline;
    std::size_t line_count = 0;
    json_position start;
};

class json_line_cutter {
public:
    static constexpr bool has_lines = true;

    json_line_cutter(input source, json_options const& options, std::size_t block_size)
        : lines_(std::move(source), block_size, options.max_record_size, true), limit_(options.max_record_size),
          needs_line_end_(options.require_last_line_end) {
        refuse_records_path(options);
    }

    std::string const& name() const { return lines_.name(); }
    void set_block_size(std::size_t size) { lines_.set_block_size(size); }
    void claim(json_piece& piece) { lines_.claim(piece); }

    void scan(json_piece& piece) const {
        lines_.fill(piece);
        piece.line_count = count_lines(piece.text());
    }

    void confirm(json_piece& piece) {
        if (piece.last) lines_.check_unchanged();
        piece.start.line = next_line_;
        next_line_ += piece.line_count;
        if (piece.overlong) piece.damage = record_too_large(name(), next_line_, limit_, false);
        else if (piece.unterminated && needs_line_end_) piece.damage = no_last_line_end(name(), next_line_ - 1);
    }

private:
    line_cutter lines_;
    std::size_t limit_;
    bool needs_line_end_;
    std::size_t next_line_ = 1;
};

/// Blocks are cut anywhere and outlined on a guess of whether they start inside a string. The previous block
/// confirms that and gives the depth, which proves the commas between records. What follows a block's last
/// such comma is put in front of the next.
class json_document_cutter {
public:
    static constexpr bool has_lines = false;

    json_document_cutter(input source, json_options const& options, std::size_t block_size)
        : source_(std::move(source)), block_size_(block_size), limit_(options.max_record_size), envelope_(options) {}

    std::string const& name() const { return source_.name; }
    void set_block_size(std::size_t size) { block_size_ = size; }

    void claim(json_piece& piece) {
        piece.bytes.resize(piece.begin = room_for_carry);
        piece.from = piece.to = claimed_;
        std::size_t const least = claimed_ == 0 ? utf8_bom.size() : 1;
        if (auto const size = source_.bytes->size()) {
            piece.to = claimed_ = std::min(claimed_ + std::max(block_size_, least), *size);
            piece.last = claimed_ == *size;
            return;
        }
        do piece.last = source_.bytes->read_into(piece.bytes, block_size_) == 0;
        while (!piece.last && piece.text().size() < least);
        claimed_ += piece.text().size();
    }

    void scan(json_piece& piece) const {
        if (std::size_t const count = piece.to - piece.from; count > 0)
            source_.bytes->read_at(piece.bytes.extend(count), count, piece.from);
        piece.seal();
        if (piece.from == 0 && piece.text().starts_with(utf8_bom)) piece.begin += utf8_bom.size();
        piece.line_count = count_lines(piece.text());
        piece.outline = {piece.text(), json_quoting::guess(piece.text())};
    }

    void confirm(json_piece& piece) {
        if (piece.last) source_.bytes->check_unchanged();
        std::string_view rest = piece.text();
        end_line_ += piece.line_count - (ended_in_return_ && rest.starts_with('\n') ? 1 : 0);
        if (!rest.empty()) ended_in_return_ = rest.back() == '\r';
        bool const is_outlined = in_records_ && piece.outline.start == quoting_;
        if (!in_records_) feed_envelope(rest);
        piece.start = next_;
        piece.is_single = envelope_.is_single();
        if (in_records_) {
            piece.begin = piece.bytes.size() - rest.size();
            if (!is_outlined || depth_ + piece.outline.least < 0) piece.outline = {rest, quoting_, -depth_};
            if (piece.outline.stop == nowhere) return cut_at_comma(piece);
            piece.next_byte = rest[piece.outline.stop];
            std::size_t const size = piece.outline.stop + (piece.is_single ? 1 : 0);
            rest.remove_prefix(size);
            in_records_ = false;
            envelope_.skip_records();
            feed_envelope(rest);
            check_envelope(piece, rest);
            piece.bytes.resize(piece.begin + size);
            return prepend_carried(piece);
        }
        check_envelope(piece, rest);
        piece.bytes.resize(piece.begin);
        piece.seal();
    }

private:
    static constexpr std::size_t room_for_carry = 4096;

    /// The line on which the last bytes of the latest block start.
    std::size_t line_of(std::string_view rest) const { return end_line_ - count_lines(rest); }

    void feed_envelope(std::string_view& rest) {
        if (!envelope_.problem().empty()) return;
        rest.remove_prefix(envelope_.feed(rest));
        if (rest.empty() || !envelope_.problem().empty()) return;
        in_records_ = true;
        next_.line = line_of(rest);
        carried_.append(envelope_.is_single() ? ",{" : ",");
        if (envelope_.is_single()) rest.remove_prefix(1);
    }

    void check_envelope(json_piece& piece, std::string_view rest) {
        if (piece.last && envelope_.problem().empty()) envelope_.finish();
        if (!envelope_.problem().empty())
            piece.damage.emplace(cause::data, fmt::format("{}:{}: {}", name(), line_of(rest), envelope_.problem()));
    }

    void cut_at_comma(json_piece& piece) {
        json_outline const& outline = piece.outline;
        bool const has_comma = !piece.is_single && outline.commas > 0 && depth_ + outline.least == 0;
        depth_ += outline.depth;
        quoting_ = outline.end;
        if (piece.last) {
            piece.damage.emplace(cause::data, fmt::format("{}:{}: {}", name(), end_line_, json_envelope::cut_off));
        } else if (!has_comma && carried_.size() > limit_ + room_for_carry) {
            piece.damage = record_too_large(name(), next_.line, limit_, false);
        } else if (!has_comma) {
            carried_.append(piece.text());
            piece.bytes.resize(piece.begin);
            return piece.seal();
        } else {
            piece.next_byte = ',';
            tail_.append(piece.text().substr(outline.last_comma));
            next_ = {line_of(tail_.text()), next_.record + outline.commas};
            piece.bytes.resize(piece.begin + outline.last_comma);
        }
        piece.is_unfinished = piece.damage.has_value();
        prepend_carried(piece);
        carried_.swap(tail_);
    }

    void prepend_carried(json_piece& piece) {
        if (carried_.size() > piece.begin) {
            carried_.append(piece.text());
            piece.bytes.swap(carried_);
            piece.begin = 0;
        } else {
            piece.begin -= carried_.size();
            std::ranges::copy(carried_, piece.bytes.data() + piece.begin);
        }
        carried_.clear();
        piece.seal();
    }

    input source_;
    std::size_t block_size_;
    std::size_t limit_;
    std::uint64_t claimed_ = 0;

    json_envelope envelope_;
    bool in_records_ = false;
    bool ended_in_return_ = false;
    json_quoting quoting_;
    std::int64_t depth_ = 0; ///< 0 between records.
    std::size_t end_line_ = 1;
    json_position next_; ///< Of `carried_`.
    buffer<char> carried_;
    buffer<char> tail_;
};

} // namespace penstock::detail
