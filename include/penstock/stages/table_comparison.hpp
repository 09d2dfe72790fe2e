#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/stages/row_log.hpp>
#include <penstock/value/key_table.hpp>
#include <penstock/value/order.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace penstock::detail {

/// One of two tables: its columns, and where the keys and the compared values stand, in matching order.
struct compared_table {
    schema const& columns;
    std::vector<std::size_t> keys;
    std::vector<std::size_t> values;
};

struct comparison_terms {
    std::string name;
    plan old_plan;
    compared_table old_table;
    compared_table new_table;

    std::size_t width() const { return new_table.keys.size() + 4; }
};

/// A comparison during one run. The old table is read first, then the new one, and then the differences.
class table_comparison {
public:
    explicit table_comparison(comparison_terms const& terms)
        : old_rows(std::make_shared<row_log>(terms.old_table.columns.size())),
          differences(std::make_shared<row_log>(terms.width())), terms_(terms) {}

    std::shared_ptr<row_log> old_rows;
    std::shared_ptr<row_log> differences; ///< All but the removed rows.

    void pack_keys(morsel& piece, bool is_old) const {
        batch const& rows = piece.rows;
        piece.local<matches>(this).keys.assign(rows.cells.data(), rows.width, rows.size(), table(is_old).keys);
    }

    /// In input order. Keys are numbered as they appear, so an old one has the number of its row.
    void match_keys(morsel& piece, bool is_old) {
        auto& own = piece.local<matches>(this);
        own.numbers.resize(piece.rows.size());
        std::size_t repeat = nowhere;
        keys_.add_all(own.keys.keys().first(piece.rows.size()), [&](std::size_t row, char* entry, bool is_new) {
            if (is_new) {
                store_word(entry, static_cast<std::uint32_t>(in_new_table_.size()));
                in_new_table_.push_back(false);
            }
            std::uint32_t const number = own.numbers[row] = load_word<std::uint32_t>(entry);
            if (is_old ? !is_new : in_new_table_[number]) repeat = std::min(repeat, row);
            in_new_table_[number] = !is_old;
        });
        if (repeat == nowhere) return;
        std::string const message =
            fmt::format("compare_with: the key {} is repeated in the {} table",
                        as_object(piece.rows[repeat], table(is_old), table(is_old).keys), is_old ? "old" : "new");
        piece.fail_at(piece.rows.records[repeat], std::make_exception_ptr(error(cause::data, message)));
        piece.rows.resize(repeat);
    }

    /// Replaces new rows by their differences, on any thread.
    void find_differences(morsel& piece) const {
        auto const& numbers = piece.local<matches>(this).numbers;
        compared_table const& before = terms_.old_table;
        compared_table const& after = terms_.new_table;
        cell* const old = piece.memory.allocate<cell>(before.columns.size());
        piece.spare.reset(terms_.width());
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            cell const* const now = piece.rows[row];
            auto const add = [&](std::string_view change) {
                return start_row(piece.spare.add(piece.rows.records[row]), now, after, change, piece.memory);
            };
            if (numbers[row] >= old_rows->size()) {
                add("added").now = text_cell(as_object(now, after, after.values), piece.memory);
                continue;
            }
            old_rows->load(numbers[row], old, piece.memory);
            for (std::size_t i = 0; i < after.values.size(); ++i) {
                cell const& was = old[before.values[i]];
                cell const& is = now[after.values[i]];
                if ((was.is_null() && is.is_null()) || std::is_eq(order_cells(was, is))) continue;
                column const& type = after.columns[after.values[i]];
                details const made = add("changed");
                made.name = text_cell(type.name, piece.memory);
                if (!was.is_null()) made.old = text_cell(text_of(was, type), piece.memory);
                if (!is.is_null()) made.now = text_cell(text_of(is, type), piece.memory);
            }
        }
        std::swap(piece.rows, piece.spare);
    }

    /// After both tables: the number of rows that `fill_row` gives.
    std::size_t finish() {
        for (std::uint32_t row = 0; row < old_rows->size(); ++row)
            if (!in_new_table_[row]) removed_.push_back(row);
        return differences->size() + removed_.size();
    }

    void fill_row(std::size_t index, cell* cells, arena& memory) const {
        if (index < differences->size()) return differences->load(index, cells, memory);
        compared_table const& before = terms_.old_table;
        cell* const old = memory.allocate<cell>(before.columns.size());
        old_rows->load(removed_[index - differences->size()], old, memory);
        start_row(cells, old, before, "removed", memory).old = text_cell(as_object(old, before, before.values), memory);
    }

private:
    struct matches {
        key_batch keys;
        buffer<std::uint32_t> numbers;
    };
    struct details {
        cell& name;
        cell& old;
        cell& now;
    };

    compared_table const& table(bool is_old) const { return is_old ? terms_.old_table : terms_.new_table; }
    static cell text_cell(std::string_view text, arena& memory) { return cell::of_text(memory.copy(text)); }

    static details start_row(cell* out, cell const* row, compared_table const& from, std::string_view change,
                             arena& memory) {
        for (std::size_t const at : from.keys) *out++ = row[at];
        *out++ = text_cell(change, memory);
        std::fill_n(out, 3, cell{});
        return {out[0], out[1], out[2]};
    }

    /// Some of a row's cells as a JSON object.
    static std::string as_object(cell const* row, compared_table const& from, std::span<std::size_t const> positions) {
        buffer<char> text;
        text.push_back('{');
        for (std::size_t const at : positions) {
            append_json_string(text, from.columns[at].name);
            text.push_back(':');
            append_json(text, row[at], from.columns[at]);
            text.push_back(',');
        }
        close_json(text, '}');
        return std::string(text.text());
    }

    comparison_terms const& terms_;
    key_table keys_{sizeof(std::uint32_t)};
    buffer<bool> in_new_table_;
    buffer<std::uint32_t> removed_;
};

inline void add_comparison(comparison_terms const& terms, stream& flow, run_context& run) {
    auto const state = std::make_shared<table_comparison>(terms);
    auto const match = [&](stream& rows, bool is_old) {
        rows.add_step(step_mode::parallel, [=](morsel& piece) { state->pack_keys(piece, is_old); });
        rows.add_step(step_mode::ordered, [=](morsel& piece) { state->match_keys(piece, is_old); });
    };
    stream& old_flow = *flow.before.emplace_back(std::make_shared<stream>());
    terms.old_plan.build(old_flow, run);
    old_flow.add_stage(run, "old side of " + terms.name);
    match(old_flow, true);
    old_flow.add_step(step_mode::parallel, [](morsel& piece) { piece.count_rows(); });
    row_log::record(old_flow, state->old_rows);

    run.books.add_input(flow.add_stage(run, terms.name), old_flow.last_stage);
    match(flow, false);
    flow.add_step(step_mode::parallel, [state](morsel& piece) { state->find_differences(piece); });
    row_log::record(flow, state->differences);
    flow.start_next();
    read_from(flow, [state, &terms, &run] {
        return read_indexed(
            state->finish(), terms.width(), run.rows_per_morsel(terms.width()),
            [state](morsel& piece, std::size_t index, cell* cells) { state->fill_row(index, cells, piece.memory); });
    });
}

inline plan comparison_plan(comparison_terms const& terms) {
    plan_node node{{{terms.name, "merging"}},
                   [terms](stream& flow, run_context& run) { add_comparison(terms, flow, run); }};
    add_indented(node.lines, terms.old_plan);
    node.inputs = {terms.old_plan};
    return node;
}

} // namespace penstock::detail
