#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/schema/columns.hpp>
#include <penstock/value/packing.hpp>

#include <memory>
#include <unordered_set>

namespace penstock::detail {

/// Rows that outlast their morsels, packed in memory and numbered in input order.
class row_log {
public:
    explicit row_log(std::size_t width) : width_(width) {}

    /// Adds the steps that append all rows of `flow` to `log`.
    static void record(stream& flow, std::shared_ptr<row_log> const& log) {
        flow.add_step(step_mode::parallel, [log](morsel& piece) { log->prepare(piece); });
        flow.add_step(step_mode::ordered, [log](morsel& piece) { log->append(piece); });
    }

    std::size_t size() const { return rows_.size(); }

    /// On any thread, once all rows are in. The cells borrow their text from the log.
    void load(std::size_t row, cell* cells, arena& memory) const {
        char const* next = rows_[row];
        for (std::size_t i = 0; i < width_; ++i) next = unpack(next, cells[i], memory);
    }

private:
    struct packed_rows {
        buffer<char> bytes;
        buffer<std::size_t> starts;
        std::unordered_set<schema const*> labels;
    };

    void prepare(morsel& piece) const {
        auto& packed = piece.local<packed_rows>(this);
        packed.bytes.clear();
        packed.starts.clear();
        packed.labels.clear();
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            packed.starts.push_back(packed.bytes.size());
            for (cell const& each : std::span(piece.rows[row], width_)) {
                pack(packed.bytes, each);
                if (each.type == kind::group) packed.labels.insert(codec<columns>::load(each).raw().labels);
            }
        }
    }

    void append(morsel& piece) {
        if (piece.rows.empty()) return;
        auto const& packed = piece.local<packed_rows>(this);
        char const* const kept = memory_.copy(packed.bytes.text()).data();
        for (std::size_t const start : packed.starts) rows_.push_back(kept + start);
        for (schema const* const labels : packed.labels)
            memory_.hold(static_cast<column_labels const*>(labels)->shared_from_this());
    }

    std::size_t width_;
    arena memory_;
    buffer<char const*> rows_;
};

} // namespace penstock::detail
