#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/job/checkpoints/file.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The rows of a morsel as a block, with where each came from, so that a later reject can still name its line.
namespace penstock::detail {

inline void encode_frame(encoder& out, origin const* from) {
    auto const frame = from != nullptr ? from->frame() : std::nullopt;
    out.flag(frame.has_value());
    if (frame)
        for (std::string_view const part : {frame->before, frame->between, frame->after}) out.text(part);
}

/// `source` is that of the block's previous location.
inline void encode_location(encoder& out, location const& where, std::string& source) {
    out.flag(where.source != source);
    if (where.source != source) out.text(source = where.source);
    out.integer(where.line);
    out.text(where.original);
    out.text(where.shown);
}

/// The locations of one block, numbered as they are read.
class saved_origin final : public origin {
public:
    void read_frame(decoder& in) {
        places_.clear();
        frame_ = in.flag() ? std::optional(framing{in.text(), in.text(), in.text()}) : std::nullopt;
    }
    void read_location(decoder& in) {
        std::string_view const previous = places_.empty() ? "" : places_.back().source;
        places_.push_back({in.flag() ? in.text() : previous, in.integer(), in.text(), in.text()});
    }
    std::uint32_t size() const { return static_cast<std::uint32_t>(places_.size()); }

    location locate(std::uint32_t record) override {
        saved const& found = places_[record];
        return {found.source, found.line, found.original, std::string(found.shown)};
    }
    std::optional<framing> frame() const override { return frame_; }

private:
    struct saved {
        std::string_view source;
        std::int64_t line;
        std::string_view original, shown;
    };

    std::vector<saved> places_;
    std::optional<framing> frame_;
};

class row_encoder : public encoder {
public:
    /// `from` is the morsel's origin, or null to save no locations.
    void encode(morsel const& piece, origin* from) {
        bytes.clear();
        known_labels_.clear();
        flag(piece.labels != nullptr);
        if (piece.labels) labels(*piece.labels);
        flag(from != nullptr);
        encode_frame(*this, from);
        number(piece.rows.size());
        std::string source;
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            values({piece.rows[row], piece.rows.width});
            if (from == nullptr) continue;
            std::uint32_t const record = piece.rows.records[row];
            encode_location(*this, record != no_record ? from->locate(record) : location{{}, 0, {}, "at the end"},
                            source);
        }
        sum_ = checksum(bytes.text());
    }

    void append_to(checkpoint_writer& out) const { out.add(block_tag::rows, bytes.text(), sum_); }

private:
    void labels(schema const& group) {
        auto const found = std::ranges::find(known_labels_, &group);
        number(static_cast<std::uint64_t>(found - known_labels_.begin()));
        if (found != known_labels_.end()) return;
        known_labels_.push_back(&group);
        encoder inner;
        inner.columns(group);
        text(inner.bytes.text());
    }

    void values(std::span<cell const> cells) {
        for (cell const& value : cells) {
            number(static_cast<std::uint64_t>(value.type));
            if (value.has_characters()) {
                text(value.text());
            } else if (value.has_items()) {
                number(value.size);
                values(value.children());
            } else if (value.type == kind::group) {
                cell_group const group = codec<penstock::columns>::load(value).raw();
                labels(*group.labels);
                values({group.cells, group.labels->size()});
            } else if (!value.is_null()) {
                number(value.size);
                integer(value.type == kind::real ? std::bit_cast<std::int64_t>(value.real) : value.integer);
            }
        }
    }

    std::vector<schema const*> known_labels_;
    std::uint64_t sum_ = 0;
};

/// Gives a checkpoint's rows exactly as they were saved, a block to a morsel.
class checkpoint_reader : public reader {
public:
    checkpoint_reader(std::shared_ptr<checkpoint_file const> file, cancellation progress)
        : file_(std::move(file)), progress_(std::move(progress)) {
        for (checkpoint_file::block const& each : file_->rows) progress_.expect_bytes(each.size);
    }

    bool claim(morsel& piece) override {
        if (piece.number >= file_->rows.size()) return false;
        progress_.count_bytes(file_->rows[piece.number].size);
        return true;
    }

    void decode(morsel& piece) override {
        block_state block{file_->read(file_->rows[piece.number], piece.memory), piece.memory};
        auto& places = piece.local<saved_origin>(this);
        piece.labels = block.in.flag() ? labels(block).shared_from_this() : nullptr;
        piece.origin = block.in.flag() ? &places : nullptr;
        places.read_frame(block.in);
        piece.rows.reset(file_->columns.size());
        for (std::size_t left = block.in.count(); left > 0; --left) {
            values(block, {piece.rows.add(), piece.rows.width}, 0);
            if (piece.origin != nullptr) places.read_location(block.in);
        }
    }

protected:
    checkpoint_file const& file() const { return *file_; }

private:
    struct block_state {
        decoder in;
        arena& memory;
        std::vector<column_labels const*> labels{};
    };

    /// Equal labels are one object, as they were when they were saved.
    column_labels const& labels(block_state& block) {
        std::size_t const index = block.in.number_below(block.labels.size() + 1);
        if (index < block.labels.size()) return *block.labels[index];
        std::string_view const bytes = block.in.text();
        std::scoped_lock const lock(mutex_);
        auto& known = labels_[std::string(bytes)];
        if (!known) known = std::make_shared<column_labels>(decoder(bytes, file_->name).columns());
        block.memory.hold(known);
        return *block.labels.emplace_back(known.get());
    }

    cell const* items(block_state& block, std::size_t count, std::size_t depth) {
        block.in.require(depth < decoder::most_depth);
        cell* const cells = block.memory.allocate<cell>(count);
        values(block, {cells, count}, depth + 1);
        return cells;
    }

    void values(block_state& block, std::span<cell> cells, std::size_t depth) {
        decoder& in = block.in;
        for (cell& value : cells) {
            value = cell::of(in.type(), 0);
            if (value.has_characters()) {
                value = cell::of_text(in.text(), value.type);
            } else if (value.has_items()) {
                std::size_t const count = in.count();
                value = cell::of_items(value.type, items(block, count, depth), count);
            } else if (value.type == kind::group) {
                column_labels const& group = labels(block);
                value = group_cell(group, items(block, group.size(), depth), block.memory);
            } else if (!value.is_null()) {
                in.require(value.type < kind::text);
                auto const size = static_cast<std::uint32_t>(in.number());
                value = value.type == kind::real ? cell::of_real(std::bit_cast<double>(in.integer()), size)
                                                 : cell::of(value.type, in.integer(), size);
            }
        }
    }

    std::shared_ptr<checkpoint_file const> file_;
    cancellation progress_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<column_labels const>> labels_;
};

} // namespace penstock::detail
