#pragma once

#include <penstock/engine/spill_merge.hpp>
#include <penstock/value/key_table.hpp>

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

// The keys that `distinct` and `unique` have seen. They answer for each row as it comes, so their keys are not
// partitioned for later, but go to disk in a form that can be searched.
namespace penstock::detail {

/// `count` values, zeroed, in `block`.
template <class T>
std::span<T> array_in(memory_block& block, std::size_t count) {
    block = memory_block(count * sizeof(T));
    auto* const first = reinterpret_cast<T*>(block.data());
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
}

/// Keys on disk in the order of their hashes, which stand where rows have their position. In memory, one cache line
/// for every 40 keys says where they are, and rules out nearly all other keys.
class spilled_keys {
public:
    /// `next()` gives each of `count` packed rows in turn. Nothing else may write to `store` meanwhile.
    template <class Next>
    spilled_keys(spill_store& store, std::uint64_t count, Next next)
        : buckets_(array_in<bucket>(memory_, count / 40 + 2)) {
        buffer<char> block;
        std::size_t placed = 0;
        while (run_.rows < count) {
            packed_row const row = next();
            std::size_t const at = bucket_of(row.position());
            while (placed <= at) buckets_[placed++].offset = run_.bytes;
            for (std::size_t const bit : bits_of(row.position()))
                buckets_[at].filter[bit / 64] |= std::uint64_t{1} << bit % 64;
            block.append(row.bytes());
            run_.bytes += row.size();
            if (++run_.rows < count && block.size() < store.block_size()) continue;
            run_.blocks.push_back(store.write(block.text()));
            block.clear();
        }
        while (placed < buckets_.size()) buckets_[placed++].offset = run_.bytes;
    }

    spill_run const& run() const { return run_; }
    std::size_t bytes_held() const { return buckets_.size() * sizeof(bucket); }
    [[gnu::always_inline]] void prefetch(packed_key const& key) const {
        __builtin_prefetch(&buckets_[bucket_of(key.hash)]);
    }

    bool contains(packed_key const& key, spill_store const& store, spilled_batch& scratch) const {
        std::size_t const at = bucket_of(key.hash);
        bucket const& found = buckets_[at];
        std::uint64_t all = 1;
        for (std::size_t const bit : bits_of(key.hash)) all &= found.filter[bit / 64] >> bit % 64;
        if (all == 0) return false;
        store.read({run_.blocks[0].offset + found.offset, buckets_[at + 1].offset - found.offset}, scratch.bytes);
        scratch.unpack_all(1);
        for (std::size_t i = 0; i < scratch.rows.size(); ++i)
            if (scratch.rows[i]->text() == std::string_view(key.bytes, key.size)) return true;
        return false;
    }

private:
    struct alignas(64) bucket {
        std::array<std::uint64_t, 7> filter;
        std::uint64_t offset;
    };

    std::size_t bucket_of(std::uint64_t hash) const {
        return static_cast<std::size_t>(uint128{hash} * (buckets_.size() - 1) >> 64);
    }
    static std::array<std::size_t, 4> bits_of(std::uint64_t hash) {
        auto const bit = [hash](int part) { return (hash >> 9 * part & 511) * 7 / 8; };
        return {bit(0), bit(1), bit(2), bit(3)};
    }

    memory_block memory_;
    std::span<bucket> buckets_; ///< The last only marks the end.
    spill_run run_;
};

/// An exact set of keys within the memory limit. One thread at a time.
class key_set {
public:
    explicit key_set(memory_budget& budget) : budget_(budget), held_(budget), store_(budget) {}

    [[gnu::always_inline]] void prefetch(packed_key const& key) const { table_.prefetch(key); }
    bool contains(packed_key const& key) { return table_.find(key) != nullptr || is_spilled(key); }

    /// Adds a key that is not in the set.
    void add_new(packed_key const& key) {
        *table_.add(key) = not_on_disk;
        if (table_.size() % 64 == 0) keep_to_limit();
    }

    /// Calls `visit(i, is_new)` for each key in turn, after adding it.
    template <class Visit>
    void add_all(std::span<packed_key const> keys, Visit visit) {
        table_.add_all(keys, [&](std::size_t i, char* entry, bool was_added) {
            if (!was_added) return visit(i, false);
            for (part const& each : parts_) each.keys.prefetch(keys[std::min(i + 8, keys.size() - 1)]);
            // A key from the disk stays in the table, so that a frequent one is read only once.
            *entry = is_spilled(keys[i]) ? on_disk : not_on_disk;
            visit(i, *entry == not_on_disk);
        });
        keep_to_limit();
    }

private:
    static constexpr char not_on_disk = 0;
    static constexpr char on_disk = 1;
    /// So many parts of one level are merged into one of the next, so that a search has few to look at.
    static constexpr std::size_t fan_in = 8;

    struct part {
        spilled_keys keys;
        std::size_t level;
    };
    using hashed_entry = std::pair<std::uint64_t, char const*>;

    bool is_spilled(packed_key const& key) {
        return std::ranges::any_of(parts_, [&](part const& each) { return each.keys.contains(key, store_, scratch_); });
    }

    void keep_to_limit() {
        std::size_t const bytes = table_.bytes_held() + table_.size() * sizeof(hashed_entry);
        held_.resize(filter_bytes_ + bytes);
        // Half is left to the stages that follow, which hold their rows at the same time.
        if (bytes <= budget_.guaranteed() || held_.size() <= budget_.available()) return;
        spill_table();
        while (parts_.size() >= fan_in && parts_[parts_.size() - fan_in].level == parts_.back().level) merge_parts();
        filter_bytes_ = 0;
        for (part const& each : parts_) filter_bytes_ += each.keys.bytes_held();
        held_.resize(filter_bytes_);
    }

    void spill_table() {
        key_table const full = std::exchange(table_, key_table(1));
        memory_block memory;
        auto order = array_in<hashed_entry>(memory, full.size());
        std::size_t count = 0;
        for (char const* const entry : full.entries())
            if (*entry == not_on_disk) order[count++] = {hashed_key(full.key_of(entry)).hash, entry};
        order = order.first(count);
        if (order.empty()) return;
        boost::sort::spreadsort::integer_sort(
            order.begin(), order.end(), [](hashed_entry const& each, unsigned shift) { return each.first >> shift; });
        buffer<char> row;
        std::size_t next = 0;
        auto const next_row = [&] {
            __builtin_prefetch(order[std::min(next + 16, order.size() - 1)].second);
            auto const [hash, entry] = order[next++];
            row.clear();
            store_.pack_row(row, hash, std::array{cell::of_text(full.key_of(entry))}, [](buffer<char>&) {});
            return packed_row{row.data()};
        };
        parts_.push_back({spilled_keys(store_, order.size(), next_row), 0});
    }

    void merge_parts() {
        std::size_t const level = parts_.back().level + 1;
        std::vector<spill_run> runs;
        std::uint64_t count = 0;
        for (; runs.size() < fan_in; parts_.pop_back()) count += runs.emplace_back(parts_.back().keys.run()).rows;
        spill_merger rows(store_, std::move(runs));
        bool has_begun = false;
        auto const next_row = [&] {
            if (std::exchange(has_begun, true)) rows.pop();
            return rows.front();
        };
        parts_.push_back({spilled_keys(store_, count, next_row), level});
    }

    memory_budget& budget_;
    memory_reservation held_;
    spill_store store_;
    key_table table_{1};
    std::vector<part> parts_;
    std::size_t filter_bytes_ = 0;
    spilled_batch scratch_;
};

} // namespace penstock::detail
