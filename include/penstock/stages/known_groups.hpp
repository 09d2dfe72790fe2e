#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/stages/group_table.hpp>
#include <penstock/value/text_pool.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Remembers the groups of one table by the codes of their one or two keys, which spares packing, hashing and comparing
/// text that comes from dictionaries.
class known_groups {
public:
    /// Whether a morsel's keys are likely to have codes.
    static bool suits(morsel const& piece, std::span<std::size_t const> keys) {
        return piece.texts && !piece.rows.empty() && !keys.empty() && keys.size() <= 2 &&
               code_of(*piece.texts, piece.rows[0], keys.front(), keys.back()) != no_code;
    }

    /// Stores the group of each row in `groups`.
    void find_or_start(group_table& table, morsel const& piece, std::span<std::size_t const> keys, char** groups) {
        batch const& rows = piece.rows;
        if (texts_ != piece.texts || used_ > most) {
            texts_ = piece.texts;
            slots_.clear();
            used_ = 0;
        }
        if (2 * (used_ + rows.size()) > slots_.size()) grow(2 * (used_ + rows.size()));
        look_up(rows, keys.front(), keys.back(), table.group_size(), groups);
        keys_.assign(unknown_[0], rows.width, unknown_.size(), keys);
        table.find_or_start(keys_.keys(), [&](std::size_t i, char* group) {
            std::uint32_t const row = unknown_.records[i];
            groups[row] = group;
            if (codes_[row] != no_code) remember({codes_[row], group});
        });
    }

private:
    static constexpr std::uint64_t no_code = UINT64_MAX;
    static constexpr std::size_t most = 200'000;

    struct slot {
        std::uint64_t code = no_code;
        char* group = nullptr;
    };

    struct index {
        slot* slots;
        std::size_t mask;
        std::uint64_t secret;

        [[gnu::always_inline]] std::size_t home_of(std::uint64_t code) const {
            return fold_product(code ^ secret, 0x9E3779B97F4A7C15) & mask;
        }
        /// The slot that has `code`, or the free one where it belongs.
        [[gnu::always_inline]] slot& find(std::uint64_t code) const {
            std::size_t at = home_of(code);
            while (slots[at].code != code && slots[at].group != nullptr) [[unlikely]]
                at = (at + 1) & mask;
            return slots[at];
        }
    };

    [[gnu::always_inline]] static std::uint64_t code_of(text_pool const& texts, cell const* row, std::size_t first,
                                                        std::size_t last) {
        std::uint32_t const high = texts.code_of(row[first]);
        std::uint32_t const low = texts.code_of(row[last]);
        return high == text_pool::no_code || low == text_pool::no_code ? no_code : std::uint64_t{high} << 32 | low;
    }

    /// Each slot is fetched some rows before it is read, and each group long before its states are added to.
    void look_up(batch const& rows, std::size_t first, std::size_t last, std::size_t group_size, char** groups) {
        constexpr std::size_t ahead = 24;
        std::size_t const count = rows.size();
        codes_.resize(count);
        unknown_.reset(rows.width);
        std::uint64_t* const codes = codes_.data();
        text_pool const& texts = *texts_;
        index const known = index_;
        for (std::size_t next = 0; next < count + ahead; ++next) {
            if (next < count) {
                codes[next] = code_of(texts, rows[next], first, last);
                __builtin_prefetch(known.slots + known.home_of(codes[next]));
            }
            if (next < ahead) continue;
            auto const row = static_cast<std::uint32_t>(next - ahead);
            char* const group = groups[row] = known.find(codes[row]).group;
            if (group == nullptr) [[unlikely]] {
                std::copy_n(rows[row], rows.width, unknown_.add(row));
                continue;
            }
            __builtin_prefetch(group);
            __builtin_prefetch(group + group_size - 1);
        }
    }

    void remember(slot const& entry) {
        slot& found = index_.find(entry.code);
        used_ += found.group == nullptr ? 1 : 0;
        found = entry;
    }

    void grow(std::size_t least) {
        std::vector<slot> const old = std::exchange(slots_, std::vector<slot>(std::bit_ceil(least)));
        index_ = {slots_.data(), slots_.size() - 1, hash_secret()[0]};
        used_ = 0;
        for (slot const& each : old)
            if (each.group != nullptr) remember(each);
    }

    std::shared_ptr<text_pool const> texts_;
    std::vector<slot> slots_;
    index index_{};
    std::size_t used_ = 0;
    buffer<std::uint64_t> codes_;
    batch unknown_; ///< Its records are the rows' numbers in the morsel.
    key_batch keys_;
};

} // namespace penstock::detail
