#pragma once

#include <penstock/value/key_table.hpp>
#include <penstock/value/order.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace penstock::detail {

/// The distinct keys along one side of a pivot, numbered as they come.
class pivot_axis {
public:
    static constexpr std::uint32_t missing = UINT32_MAX;

    explicit pivot_axis(std::size_t width) : width_(width) {}

    std::size_t size() const { return table_.size(); }
    std::span<cell const> key(std::size_t number) const { return {keys_.data() + number * width_, width_}; }

    /// Calls `visit(row, number)` for the key at `positions` in each row.
    template <class Visit>
    void add(cell const* cells, std::size_t width, std::size_t count, std::span<std::size_t const> positions,
             Visit visit) {
        batch_.assign(cells, width, count, positions);
        table_.add_all(batch_.keys(), [&](std::size_t row, char* entry, bool is_new) {
            if (is_new) {
                store_word(entry, static_cast<std::uint32_t>(size() - 1));
                char const* next = table_.key_of(entry).data();
                for (cell& each : std::span(keys_.extend(width_), width_)) next = unpack(next, each, memory_);
            }
            visit(row, load_word<std::uint32_t>(entry));
        });
    }

    /// The same for keys that are there, and with `missing` for others. Any number of threads at once.
    template <class Visit>
    void find(cell const* cells, std::size_t width, std::size_t count, std::span<std::size_t const> positions,
              key_batch& scratch, Visit visit) const {
        scratch.assign(cells, width, count, positions);
        table_.find_all(scratch.keys(), [&](std::size_t row, char const* entry) {
            visit(row, entry != nullptr ? load_word<std::uint32_t>(entry) : missing);
        });
    }

    /// The keys' numbers, in the order of the keys if `sorted`.
    std::vector<std::uint32_t> numbers(bool sorted) const {
        std::vector<std::uint32_t> all(size());
        std::iota(all.begin(), all.end(), 0U);
        if (sorted)
            std::ranges::sort(all,
                              [&](std::uint32_t a, std::uint32_t b) { return std::is_lt(order_rows(key(a), key(b))); });
        return all;
    }

private:
    std::size_t width_;
    key_table table_{sizeof(std::uint32_t)};
    key_batch batch_;
    buffer<cell> keys_;
    arena memory_;
};

} // namespace penstock::detail
