#pragma once

#include <penstock/engine/morsel.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

// For stages that move whole cells, and need not know their types.
namespace penstock::detail {

/// Where the columns `wanted` stand among those that rows have.
inline std::vector<std::size_t> positions_of(schema const& has, schema const& wanted) {
    std::vector<std::size_t> positions(wanted.size());
    std::ranges::transform(wanted, positions.begin(), [&](column const& each) { return position_of(has, each.name); });
    return positions;
}

/// Replaces each row by the `width` cells that `fill(row, cells)` makes of it.
template <class Fill>
void refill_rows(morsel& piece, std::size_t width, Fill fill) {
    piece.spare.reset(width);
    piece.spare.records.append(piece.rows.records.data(), piece.rows.size());
    cell* cells = piece.spare.cells.extend(width * piece.rows.size());
    for (std::size_t row = 0; row < piece.rows.size(); ++row, cells += width) fill(piece.rows[row], cells);
    std::swap(piece.rows, piece.spare);
}

/// Leaves each row its cells at `positions`, in that order.
inline void pick_cells(morsel& piece, std::span<std::size_t const> positions) {
    refill_rows(piece, positions.size(), [positions](cell const* row, cell* cells) {
        for (std::size_t const at : positions) *cells++ = row[at];
    });
}

/// Adds `count` copies of `value` to each row.
inline void append_cells(morsel& piece, std::size_t count, cell value = {}) {
    std::size_t const width = piece.rows.width;
    refill_rows(piece, width + count, [=](cell const* row, cell* cells) {
        for (std::size_t i = 0; i < width + count; ++i) cells[i] = i < width ? row[i] : value;
    });
}

} // namespace penstock::detail
