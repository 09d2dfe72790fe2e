#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/key_table.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <string_view>

namespace penstock::detail {

/// Holds each text of a source's dictionaries once. Nothing in it moves or changes, so a text's place stands for its
/// characters, in every morsel. Any thread may use it.
class text_pool {
public:
    static constexpr std::uint32_t no_code = UINT32_MAX;

    std::string_view memory() const { return {block_.data(), capacity}; }

    /// Makes the cells of text point into the pool, until it is full.
    void take_in(std::span<cell> cells) {
        std::scoped_lock const lock(mutex_);
        if (!std::ranges::all_of(cells, [](cell const& each) { return each.type <= kind::text; })) return;
        constexpr std::size_t step = 256;
        for (; !cells.empty() && used_ + step * longest < capacity;
             cells = cells.subspan(std::min(step, cells.size()))) {
            keys_.assign(cells.data(), 1, std::min(step, cells.size()), std::array{std::size_t{0}});
            places_.find_all(keys_.keys(), [&](std::size_t i, char* entry) {
                if (cells[i].type != kind::text || cells[i].size > longest) return;
                if (entry == nullptr) {
                    store_word(entry = places_.add(keys_.keys()[i]), used_);
                    std::memcpy(block_.data() + used_, cells[i].characters, cells[i].size);
                    used_ += std::max(cells[i].size, 1U);
                }
                cells[i].characters = block_.data() + load_word<std::uint32_t>(entry);
            });
        }
    }

    /// Cells with the same code are equal. One that is neither null nor text in the pool has `no_code`.
    [[gnu::always_inline]] std::uint32_t code_of(cell const& value) const {
        auto const place = static_cast<std::uintptr_t>(value.integer) - reinterpret_cast<std::uintptr_t>(block_.data());
        if (value.type == kind::text && place < capacity && value.size <= longest) [[likely]]
            return static_cast<std::uint32_t>(place) << size_bits | value.size;
        return value.type == kind::null ? longest + 1 : no_code;
    }

private:
    static constexpr int size_bits = 10;
    static constexpr std::uint32_t capacity = 1U << 20;
    static constexpr std::uint32_t longest = 1000;

    memory_block block_{capacity + padding};
    std::mutex mutex_;
    key_table places_{sizeof(std::uint32_t)};
    key_batch keys_;
    std::uint32_t used_ = 0;
};

} // namespace penstock::detail
