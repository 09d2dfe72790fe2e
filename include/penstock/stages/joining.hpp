#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/stages/join_table.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A join during one run.
class joining {
public:
    joining(join_terms const& terms, run_context& run) : terms_(terms), table_(terms), probes_(run.threads) {}

    /// Packs a morsel of the right side. Any number at once.
    void pack_right(morsel& piece) const {
        auto& [keys, packed, items] = piece.local<packed_rows>(this);
        batch const& rows = piece.rows;
        keys.assign(rows.cells.data(), rows.width, rows.size(), terms_.right.keys);
        packed.clear();
        packed.room(0);
        items.resize(rows.size());
        std::size_t* const ends = piece.memory.allocate<std::size_t>(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (std::size_t const at : terms_.held) pack(packed, rows[i][at]);
            ends[i] = packed.size();
        }
        for (std::size_t i = 0, start = 0; i < rows.size(); start = ends[i++])
            items[i] = {piece.number << 32 | i,
                        terms_.right.time_of(rows[i]).value_or(0),
                        terms_.right.has_null(rows[i]),
                        {packed.data() + start, ends[i] - start}};
    }

    /// Holds a packed morsel of the right side. One at a time, in order.
    void hold_right(morsel& piece) {
        packed_rows const& rows = piece.local<packed_rows>(this);
        table_.add(rows.keys.keys(), rows.items.data());
        if (auto const& repeat = table_.repeat(); repeat && repeat->position >> 32 == piece.number)
            piece.fail_at(piece.rows.records[repeat->position & UINT32_MAX],
                          std::make_exception_ptr(error(cause::data, repeat->message)));
        piece.count_rows();
    }

    void end_right() {
        table_.seal();
        if (auto const& repeat = table_.repeat()) throw error(cause::data, repeat->message);
    }

    /// Turns a morsel of the left side into its output.
    void probe(morsel& piece) {
        batch& rows = piece.rows;
        if (rows.empty()) return rows.reset(terms_.width());
        auto& [keys, found] = probes_[piece.worker];
        keys.assign(rows.cells.data(), rows.width, rows.size(), terms_.left.keys);
        found.resize(rows.size());
        table_.match(
            keys.keys(), [&](std::size_t i) { return terms_.left.time_of(rows[i]); },
            [first = found.data()](std::size_t i, held_row const* row) { first[i] = row; });
        if (!terms_.only_filters()) combine(piece, found.data());
        else
            rows.keep_if([first = found.data(), wanted = terms_.kind == join_kind::anti](std::size_t i) {
                return (first[i] == nullptr) == wanted;
            });
    }

    /// Adds the right rows without a match to the last morsel. One at a time, in order.
    void add_unmatched(morsel& piece) const {
        if (!piece.last || piece.failed()) return;
        for (held_row const* const row : table_.rows())
            if (!row->is_matched)
                terms_.load_right_alone(row->packed().data(), piece.rows.add(no_record), piece.memory);
    }

private:
    struct packed_rows {
        key_batch keys;
        buffer<char> packed;
        buffer<join_item> items;
    };
    struct alignas(64) probe_memory {
        key_batch keys;
        buffer<held_row const*> found;
    };

    void combine(morsel& piece, held_row const* const* found) const {
        std::size_t const left_width = terms_.left_width();
        std::size_t const width = terms_.width();
        bool const keeps_unmatched = terms_.keeps_unmatched();
        // A local batch's pointers stay in registers.
        batch out = std::move(piece.spare);
        out.reset(width);
        cell const* left = piece.rows.cells.data();
        for (std::uint32_t const record : piece.rows.records) {
            auto const start_row = [&] {
                cell* const cells = out.add(record);
                copy_padded(reinterpret_cast<char*>(cells), reinterpret_cast<char const*>(left),
                            left_width * sizeof(cell));
                return cells;
            };
            held_row const* right = *found++;
            if (right == nullptr && keeps_unmatched) std::fill_n(start_row() + left_width, width - left_width, cell{});
            for (; right != nullptr; right = right->next) {
                cell* const cells = start_row();
                char const* packed = right->packed().data();
                for (std::size_t i = left_width; i < width; ++i) packed = unpack(packed, cells[i], piece.memory);
            }
            left += left_width;
        }
        piece.spare = std::exchange(piece.rows, std::move(out));
    }

    join_terms const& terms_;
    join_table table_;
    std::vector<probe_memory> probes_;
};

inline void build_join(stream& flow, run_context& run, join_terms const& terms, plan const& right_plan) {
    auto const state = std::make_shared<joining>(terms, run);
    auto const right = std::make_shared<stream>();
    right_plan.build(*right, run);
    right->add_stage(run, "right side of " + terms.name);
    right->add_step(step_mode::parallel, [state](morsel& piece) { state->pack_right(piece); });
    right->add_step(step_mode::ordered, [state](morsel& piece) { state->hold_right(piece); });
    right->at_end.emplace_back([state] { state->end_right(); });
    flow.before.push_back(right);

    flow.add_stage(run, terms.name);
    bool const is_full = terms.kind == join_kind::full;
    flow.add_step(terms.pairs_off() ? step_mode::ordered : step_mode::parallel, [state, is_full](morsel& piece) {
        state->probe(piece);
        if (!is_full) piece.count_rows();
    });
    if (is_full)
        flow.add_step(step_mode::ordered, [state](morsel& piece) {
            state->add_unmatched(piece);
            piece.count_rows();
        });
}

/// The plan of a join, with the lines of its right side set in below its own.
inline plan join_plan(join_terms terms, plan const& right) {
    plan_node node{{{terms.name, terms.pairs_off() ? "ordered" : "parallel"}}, {}};
    for (plan_line const& line : right.lines()) node.lines.push_back({"  " + line.text, line.mode});
    node.build = [terms = std::move(terms), right](stream& flow, run_context& run) {
        build_join(flow, run, terms, right);
    };
    return node;
}

} // namespace penstock::detail
