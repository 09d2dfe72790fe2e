#pragma once

#include <penstock/engine/ends.hpp>
#include <penstock/engine/stream.hpp>
#include <penstock/engine/writer.hpp>

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

namespace penstock::detail {

/// Feeds a writer: spreads out run-time columns, and calls `begin` once their labels are known.
class writer_feed {
public:
    writer_feed(std::unique_ptr<writer> target, schema declared)
        : target_(std::move(target)), columns_(std::move(declared)) {
        for (std::size_t i = 0; i < columns_.size(); ++i)
            if (columns_[i].type == kind::group) group_ = i;
    }

    void encode(morsel& piece) {
        if (piece.rows.empty() && !piece.labels) return;
        schema const* const first = group_ == nowhere || piece.rows.empty() ? nullptr : group_of(piece.rows[0]).labels;
        begin(first != nullptr ? first : piece.labels.get());
        if (piece.rows.empty()) return;
        if (group_ != nowhere) spread(piece);
        target_->encode(piece);
    }

    void append(morsel& piece) {
        if (piece.rows.empty()) return;
        // Rows that failed to encode have no bytes, and the run ends with them.
        if (!piece.halt || piece.halt->stage != piece.stage) target_->append(piece);
    }

    void finish() {
        begin(nullptr);
        target_->finish();
    }

private:
    cell_group group_of(cell const* row) const { return codec<columns>::load(row[group_]).raw(); }

    void begin(schema const* labels) {
        std::scoped_lock const lock(mutex_);
        if (problem_) std::rethrow_exception(problem_);
        if (std::exchange(begun_, true)) return;
        try {
            if (group_ != nowhere) name_columns(labels != nullptr ? *labels : schema{});
            target_->begin(columns_);
        } catch (...) {
            problem_ = std::current_exception();
            throw;
        }
    }

    void name_columns(schema const& labels) {
        labels_ = labels;
        auto const at = columns_.erase(columns_.begin() + static_cast<std::ptrdiff_t>(group_));
        for (column const& each : labels)
            if (position_of(columns_, each.name) != nowhere)
                fail(cause::data, "the run-time column {} has the name of a declared one", excerpt(each.name));
        columns_.insert(at, labels.begin(), labels.end());
    }

    void spread(morsel& piece) const {
        piece.spare.reset(columns_.size());
        schema const* checked = nullptr;
        for (std::size_t i = 0; i < piece.rows.size(); ++i) {
            cell const* const row = piece.rows[i];
            cell_group const group = group_of(row);
            piece.current = piece.rows.records[i];
            if (group.labels != nullptr && std::exchange(checked, group.labels) != group.labels &&
                !std::ranges::equal(*group.labels, labels_, {}, &column::name, &column::name))
                fail(cause::data, "this row's run-time columns differ from those of other rows");
            cell* out = std::copy_n(row, group_, piece.spare.add(piece.current));
            out = group.labels != nullptr ? std::copy_n(group.cells, labels_.size(), out)
                                          : std::fill_n(out, labels_.size(), cell{});
            std::copy(row + group_ + 1, row + piece.rows.width, out);
        }
        piece.current = no_record;
        std::swap(piece.rows, piece.spare);
    }

    std::unique_ptr<writer> target_;
    schema columns_;
    schema labels_;
    std::size_t group_ = nowhere;
    std::mutex mutex_;
    bool begun_ = false;
    std::exception_ptr problem_;
};

/// Adds the steps that give the stream's rows to `target`, as the work of its last stage.
inline void write_to(stream& flow, std::unique_ptr<writer> target, schema const& columns, bool counts_rows = true) {
    auto const feed = std::make_shared<writer_feed>(std::move(target), columns);
    flow.add_step(step_mode::parallel, [feed](morsel& piece) { feed->encode(piece); });
    flow.add_step(step_mode::ordered, [feed, counts_rows](morsel& piece) {
        feed->append(piece);
        if (counts_rows) piece.count_rows();
    });
    flow.at_end.emplace_back([feed] { feed->finish(); });
}

template <class>
plan sink_plan(sink_terms const& terms, schema const& columns) {
    return plan(terms.name, "parallel", [terms, &columns](stream& flow, run_context& run) {
        if (flow.add_sink(run, terms.name, terms.policy))
            write_to(flow, terms.target.open({.outputs = run.outputs, .threads = run.threads}), columns);
    });
}

} // namespace penstock::detail
