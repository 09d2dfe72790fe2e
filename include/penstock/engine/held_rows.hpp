#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/engine/spill.hpp>
#include <penstock/engine/stream.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The rows of a stream, kept in a temporary file with where each came from, to be read any number of times.
class held_rows : public std::enable_shared_from_this<held_rows> {
public:
    explicit held_rows(run_context const& run) : store_(run.memory) {}

    /// Ends `flow` in these rows.
    void fill_from(stream& flow) {
        flow.add_step(step_mode::parallel, [self = shared_from_this()](morsel& piece) { self->keep(piece); });
        flow.add_step(step_mode::ordered, [self = shared_from_this()](morsel& piece) {
            if (!piece.rows.empty() || (piece.labels && self->blocks_.empty()))
                self->blocks_.push_back(std::move(piece.local<scratch>(self.get()).made));
        });
    }

    /// Makes them the source of `flow`, as its last stage. The stream that fills them must run first.
    void feed(stream& flow) {
        read_from(flow, [self = shared_from_this()] { return std::unique_ptr<reader>(new replay(self)); });
    }

private:
    /// After its own cells, a row has those of its location. The source is null if it is the block's.
    static constexpr std::size_t location_width = 4;

    /// The rows of one morsel.
    struct block {
        std::size_t width = 0;
        std::shared_ptr<column_labels const> labels;
        std::optional<std::string> source; ///< None if the rows have no origin.
        std::optional<std::array<std::string, 3>> frame;
        std::optional<spill_run::block> packed;
        /// C++ objects cannot go to a file, so rows that have them stay here.
        std::vector<cell> cells;
        arena memory;
    };

    struct scratch {
        block made;
        buffer<char> bytes;
    };

    struct replayed final : origin {
        block const* from = nullptr;
        spilled_batch read;
        cell const* cells = nullptr;

        cell const* row(std::size_t at) const { return cells + at * (from->width + location_width); }

        location locate(std::uint32_t record) override {
            cell const* const where = row(record) + from->width;
            return {where[0].is_null() && from->source ? *from->source : where[0].text(), where[1].integer,
                    where[2].text(), std::string(where[3].text())};
        }
        std::optional<framing> frame() const override {
            auto const& parts = from->frame;
            return parts ? std::optional(framing{(*parts)[0], (*parts)[1], (*parts)[2]}) : std::nullopt;
        }
    };

    class replay final : public reader {
    public:
        explicit replay(std::shared_ptr<held_rows const> rows) : held_(std::move(rows)) {}

        bool claim(morsel& piece) override { return piece.number < held_->blocks_.size(); }

        void decode(morsel& piece) override {
            block const& from = held_->blocks_[piece.number];
            auto& state = piece.local<replayed>(this);
            state.from = &from;
            std::span<cell const> cells = from.cells;
            if (from.packed) {
                held_->store_.read(*from.packed, state.read.bytes);
                state.read.unpack_all(from.width + location_width);
                cells = {state.read.rows.cells.data(), state.read.rows.cells.size()};
            }
            state.cells = cells.data();
            piece.labels = from.labels;
            piece.origin = from.source ? &state : nullptr;
            piece.rows.reset(from.width, cells.size() / (from.width + location_width));
            for (std::size_t i = 0; i < piece.rows.size(); ++i) std::copy_n(state.row(i), from.width, piece.rows[i]);
        }

    private:
        std::shared_ptr<held_rows const> held_;
    };

    static bool has_object(cell const& value) {
        return value.type == kind::object || (value.has_items() && std::ranges::any_of(value.children(), has_object));
    }

    static cell copy_of(cell const& value, arena& memory) {
        return value.type == kind::group ? codec<columns>::store(codec<columns>::load(value), memory)
                                         : keep_cell(value, memory);
    }

    /// Fills the cells that say where a record stands.
    static void describe_record(morsel& piece, std::uint32_t record, bool with_original, block& made, cell* cells) {
        location const where = record != no_record ? piece.origin->locate(record) : location{{}, 0, {}, "at the end"};
        if (!made.source) made.source = where.source;
        cells[0] = where.source == *made.source ? cell{} : cell::of_text(piece.memory.keep(where.source));
        cells[1] = cell::of(kind::integer, where.line);
        cells[2] = cell::of_text(piece.memory.keep(with_original ? where.original : ""));
        cells[3] = cell::of_text(piece.memory.copy(where.shown));
    }

    void keep(morsel& piece) {
        auto& [made, bytes] = piece.local<scratch>(this);
        made = {};
        made.width = piece.rows.width;
        made.labels = piece.labels;
        if (piece.rows.empty()) return;
        if (auto const frame = piece.origin != nullptr ? piece.origin->frame() : std::nullopt)
            made.frame = {std::string(frame->before), std::string(frame->between), std::string(frame->after)};
        bool const stays = std::any_of(piece.rows.cells.begin(), piece.rows.cells.end(), has_object);
        std::vector<cell> row(made.width + location_width);
        bool const shows_records = std::ranges::count(piece.policies, on_bad_row::describe) > 0;
        bytes.clear();
        for (std::size_t i = 0; i < piece.rows.size(); ++i) {
            std::copy_n(piece.rows[i], made.width, row.begin());
            if (piece.origin != nullptr)
                describe_record(piece, piece.rows.records[i], shows_records, made, &row[made.width]);
            if (!stays) store_.pack_row(bytes, i, row, [](buffer<char>&) {});
            else
                for (cell const& value : row) made.cells.push_back(copy_of(value, made.memory));
        }
        if (stays) made.memory.hold(std::make_shared<arena const>(std::exchange(piece.memory, {})));
        else made.packed = store_.write(bytes.text());
    }

    spill_store store_;
    std::vector<block> blocks_;
};

} // namespace penstock::detail
