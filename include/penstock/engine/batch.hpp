#pragma once

#include <penstock/value/buffer.hpp>
#include <penstock/value/cell.hpp>

#include <cstdint>
#include <cstring>
#include <numeric>

namespace penstock {

/// Stands for the record of a row that comes from none, such as one that a stage flushes.
inline constexpr std::uint32_t no_record = UINT32_MAX;

/// Rows as cells, one row after the other. Each row knows which of its morsel's records it comes from, and
/// these numbers never fall. All text is padded.
struct batch {
    buffer<cell> cells;
    buffer<std::uint32_t> records;
    std::size_t width = 0;
    /// Each row still holds exactly what the source made of its record. A source may set it; `reset` clears it.
    bool is_as_read = false;

    std::size_t size() const { return records.size(); }
    bool empty() const { return records.empty(); }
    cell* operator[](std::size_t row) const { return cells.data() + row * width; }

    /// Starts again with `count` rows, one for each record from 0, whose cells are not initialised.
    void reset(std::size_t row_width, std::size_t count = 0) {
        width = row_width;
        is_as_read = false;
        resize(count);
        std::iota(records.begin(), records.end(), 0U);
    }

    void resize(std::size_t count) {
        cells.resize(count * width);
        records.resize(count);
    }

    /// Adds a row whose cells are not initialised.
    cell* add(std::uint32_t record) {
        records.push_back(record);
        return cells.extend(width);
    }
    /// For a source: adds the row of the next record.
    cell* add() { return add(static_cast<std::uint32_t>(size())); }

    /// Keeps the rows for which `wanted(row)` is true. It is asked in order, before that row moves.
    template <class Wanted>
    void keep_if(Wanted wanted) {
        std::size_t kept = 0;
        for (std::size_t row = 0; row < size(); ++row) {
            std::size_t const first = row;
            while (row < size() && wanted(row)) ++row;
            if (kept != first) {
                std::memmove(static_cast<void*>((*this)[kept]), (*this)[first], (row - first) * width * sizeof(cell));
                std::memmove(&records[kept], &records[first], (row - first) * sizeof(std::uint32_t));
            }
            kept += row - first;
        }
        resize(kept);
    }

    /// Drops the rows of `record` and of all after it.
    void cut_at(std::uint32_t record) {
        resize(static_cast<std::size_t>(std::lower_bound(records.begin(), records.end(), record) - records.begin()));
    }
};

} // namespace penstock
