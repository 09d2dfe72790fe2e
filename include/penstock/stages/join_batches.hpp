#pragma once

#include <penstock/engine/batch.hpp>
#include <penstock/stages/join_table.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

// Batches of rows on their way into a join's table, and past it.
namespace penstock::detail {

/// Right rows in the form that a table takes.
class right_batch {
public:
    template <class PositionOf>
    void assign(join_terms const& terms, batch const& rows, PositionOf position_of_row) {
        keys_.assign(rows.cells.data(), rows.width, rows.size(), terms.right.keys);
        packed_.clear();
        ends_.resize(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (std::size_t const at : terms.held) pack(packed_, rows[i][at]);
            ends_[i] = packed_.size();
        }
        items_.resize(rows.size());
        for (std::size_t i = 0, start = 0; i < rows.size(); start = ends_[i++])
            items_[i] = {position_of_row(i),
                         terms.right.time_of(rows[i]).value_or(0),
                         terms.right.has_null(rows[i]),
                         {packed_.data() + start, ends_[i] - start}};
    }

    void add_to(join_table& table) const { table.add(keys_.keys(), items_.data()); }

private:
    key_batch keys_;
    buffer<char> packed_;
    buffer<std::size_t> ends_;
    buffer<join_item> items_;
};

/// One thread's means to look up left rows.
class alignas(64) join_probe {
public:
    /// Turns left rows into output rows, which borrow text from `table` and lists from `memory`.
    void apply(join_terms const& terms, join_table& table, batch& rows, batch& spare, arena& memory) {
        if (rows.empty()) return rows.reset(terms.width());
        found_.resize(rows.size() + 2 * lookahead);
        std::fill_n(found_.rbegin(), 2 * lookahead, nullptr);
        held_row const** const found = found_.data();
        if (auto const& numbers = table.numbers()) {
            for (std::size_t i = 0, at = terms.left.keys[0]; i < rows.size(); ++i)
                found[i] = numbers->find(rows[i][at]);
        } else {
            keys_.assign(rows.cells.data(), rows.width, rows.size(), terms.left.keys);
            table.match(
                keys_.keys(), [&](std::size_t i) { return terms.left.time_of(rows[i]); },
                [found](std::size_t i, held_row const* first) { found[i] = first; });
        }
        if (terms.only_filters())
            rows.keep_if([&](std::size_t i) { return (found[i] == nullptr) == terms.keeps_unmatched(); });
        else spare = std::exchange(rows, combined(terms, rows, std::move(spare), memory));
    }

private:
    /// A match is asked for from memory twice this many rows ahead, and its cells this many.
    static constexpr std::size_t lookahead = 12;

    batch combined(join_terms const& terms, batch const& rows, batch out, arena& memory) const {
        std::size_t const left_width = terms.left_width();
        std::size_t const width = terms.width();
        bool const keeps_unmatched = terms.keeps_unmatched();
        bool const notes_matches = terms.kind == join_kind::full;
        out.reset(width);
        cell const* left = rows.cells.data();
        held_row const* const* found = found_.data();
        for (std::uint32_t const record : rows.records) {
            auto const start_row = [&]() __attribute__((always_inline)) {
                cell* const cells = out.add(record);
                copy_padded(reinterpret_cast<char*>(cells), reinterpret_cast<char const*>(left),
                            left_width * sizeof(cell));
                return cells;
            };
            __builtin_prefetch(found[2 * lookahead]);
            if (found[lookahead] != nullptr) __builtin_prefetch(found[lookahead]->packed);
            held_row const* right = *found++;
            if (right == nullptr && keeps_unmatched) std::fill_n(start_row() + left_width, width - left_width, cell{});
            for (; right != nullptr; right = right->next) {
                if (notes_matches && !right->is_matched.load(std::memory_order_relaxed))
                    right->is_matched.store(true, std::memory_order_relaxed);
                cell* const cells = start_row();
                char const* packed = right->packed;
                for (std::size_t i = left_width; i < width; ++i) packed = unpack(packed, cells[i], memory);
            }
            left += left_width;
        }
        return out;
    }

    key_batch keys_;
    std::vector<held_row const*> found_;
};

} // namespace penstock::detail
