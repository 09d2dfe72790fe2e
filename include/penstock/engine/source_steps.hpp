#pragma once

#include <penstock/engine/ends.hpp>
#include <penstock/engine/reader.hpp>
#include <penstock/engine/stream.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Passes on the failures that a source has found, record by record, and drops their rows.
inline void drop_rejected(morsel& piece) {
    if (piece.halt) piece.rows.cut_at(piece.halt->record);
    if (piece.unsorted.empty()) return;
    std::vector<std::uint64_t> order;
    order.reserve(piece.unsorted.size());
    for (incident const& each : piece.unsorted) order.push_back(std::uint64_t{each.record} << 32 | order.size());
    std::ranges::sort(order);
    std::vector<failure> failures;
    std::size_t next = 0;
    piece.rows.keep_if([&](std::size_t row) {
        if (next == order.size() || order[next] >> 32 != row) [[likely]]
            return true;
        std::string_view const text = piece.unsorted[order[next] & UINT32_MAX].row;
        for (failures.clear(); next < order.size() && order[next] >> 32 == row; ++next)
            failures.push_back(piece.unsorted[order[next] & UINT32_MAX].what);
        if (!piece.reject(static_cast<std::uint32_t>(row), failures, text)) next = order.size();
        return false;
    });
    if (piece.halt) piece.rows.cut_at(piece.halt->record);
}

/// Turns each flat row into one cell that holds it as a group of run-time columns.
inline void wrap_in_groups(morsel& piece, batch& flat) {
    std::swap(piece.rows, flat);
    piece.rows.reset(1);
    for (std::size_t i = 0; i < flat.size(); ++i)
        *piece.rows.add(flat.records[i]) = group_cell(*piece.labels, flat[i], piece.memory);
}

/// Makes the reader that `open` gives, when the stream starts, the source of `flow`. With `untyped`, its flat
/// rows become groups.
inline void read_from(stream& flow, std::function<std::unique_ptr<reader>()> open, bool untyped = false) {
    auto const active = std::make_shared<std::unique_ptr<reader>>();
    flow.first_stage = flow.last_stage;
    flow.claim = [active, open = std::move(open)](morsel& piece) {
        if (!*active) *active = open();
        return (*active)->claim(piece);
    };
    flow.at_input_end = [active] { (*active)->finish(); };
    // After a failure at a known record, the records before it are still decoded.
    auto const has_input = [](morsel const& piece) {
        return !piece.last && (!piece.halt || piece.halt->record != no_record);
    };
    flow.add_step(step_mode::parallel, [=](morsel& piece) {
        if (has_input(piece)) (*active)->scan(piece);
    });
    flow.add_step(step_mode::ordered, [=](morsel& piece) {
        if (has_input(piece)) (*active)->confirm(piece);
    });
    flow.add_step(step_mode::parallel, [=](morsel& piece) {
        if (!has_input(piece)) return;
        (*active)->decode(piece);
        piece.records = piece.rows.size();
        drop_rejected(piece);
        if (untyped) wrap_in_groups(piece, piece.local<batch>(active.get()));
        piece.count_rows();
    });
}

/// Makes `open`'s reader the source of `flow`, with rows of `columns`.
inline void read_columns(stream& flow, run_context& run, schema const& columns, reader_opener open) {
    read_context const context{columns, run.morsel_size, flow.stop, run.outputs};
    read_from(flow, [context, open = std::move(open)] { return open(context); }, context.is_untyped());
}

template <class>
plan source_plan(source_terms const& terms, schema const& columns) {
    return plan(terms.name, terms.is_user_code ? "ordered" : "parallel",
                [terms, &columns](stream& flow, run_context& run) {
                    flow.add_stage(run, terms.name, terms.policy, stage_role::source);
                    flow.claim_is_user_code = terms.is_user_code;
                    flow.has_separate_inputs = terms.has_separate_inputs;
                    flow.may_be_all_bad = terms.may_be_all_bad;
                    if (terms.announce) terms.announce(run.outputs);
                    read_columns(flow, run, columns, std::cref(terms.open));
                });
}

/// The source that a merging stage becomes: `count` rows that `fill(piece, index, cells)` makes on any thread.
template <class Fill>
class indexed_reader final : public reader {
public:
    indexed_reader(std::size_t count, std::size_t width, std::size_t per_morsel, Fill fill,
                   std::shared_ptr<column_labels const> labels = {})
        : count_(count), width_(width), per_morsel_(per_morsel), fill_(std::move(fill)), labels_(std::move(labels)) {}

    bool claim(morsel& piece) override {
        piece.labels = labels_;
        return piece.number * per_morsel_ < count_;
    }

    void decode(morsel& piece) override {
        std::size_t const first = piece.number * per_morsel_;
        piece.rows.reset(width_, std::min(per_morsel_, count_ - first));
        std::uint32_t row = 0;
        try {
            for (; row < piece.rows.size(); ++row) fill_(piece, first + row, piece.rows[row]);
        } catch (error const& problem) {
            piece.fail_before(row, problem);
        }
    }

private:
    std::size_t count_;
    std::size_t width_;
    std::size_t per_morsel_;
    Fill fill_;
    std::shared_ptr<column_labels const> labels_;
};

template <class... Arguments>
std::unique_ptr<reader> read_indexed(Arguments... arguments) {
    return std::unique_ptr<reader>(new indexed_reader(std::move(arguments)...));
}

} // namespace penstock::detail
