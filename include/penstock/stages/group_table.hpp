#pragma once

#include <penstock/expr/aggregate.hpp>
#include <penstock/value/key_table.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

namespace penstock::detail {

/// The memory of one group: the position of its first row, then each aggregate's state.
class group_layout {
public:
    explicit group_layout(std::vector<std::shared_ptr<accumulator>> aggregates) : aggregates_(std::move(aggregates)) {
        for (auto const& each : aggregates_) {
            each->offset = (size_ + each->alignment - 1) & ~(each->alignment - 1);
            size_ = each->offset + each->size;
            alignment_ = std::max(alignment_, each->alignment);
        }
    }

    std::size_t size() const { return size_; }
    std::size_t alignment() const { return alignment_; }
    std::size_t count() const { return aggregates_.size(); }
    accumulator const& operator[](std::size_t i) const { return *aggregates_[i]; }

    static std::uint64_t first_position(char const* group) { return load_word(group); }
    /// Whether `position` is the earliest so far.
    static bool note_position(char* group, std::uint64_t position) {
        if (position >= first_position(group)) return false;
        store_word(group, position);
        return true;
    }

    void start(char* group) const {
        store_word(group, UINT64_MAX);
        for (auto const& each : aggregates_) each->start(group);
    }
    void destroy(std::span<char* const> groups) const {
        for (auto const& each : aggregates_) each->destroy(groups);
    }
    /// Returns whether `other` has the earlier first row.
    bool merge(char* group, char const* other) const {
        for (auto const& each : aggregates_) each->merge(group, other);
        return note_position(group, first_position(other));
    }
    /// Returns the bytes by which the states have grown.
    std::size_t add(grouped_rows const& rows) const {
        std::size_t growth = 0;
        for (auto const& each : aggregates_) growth += each->add(rows);
        return growth;
    }

private:
    std::vector<std::shared_ptr<accumulator>> aggregates_;
    std::size_t size_ = sizeof(std::uint64_t);
    std::size_t alignment_ = alignof(std::uint64_t);
};

/// Groups by key, which own their states. One thread at a time.
class group_table {
public:
    explicit group_table(group_layout const& layout) : layout_(layout), keys_(layout.size(), layout.alignment()) {}
    group_table(group_table const&) = delete;
    group_table& operator=(group_table const&) = delete;
    ~group_table() { layout_.destroy(groups()); }

    /// In the order in which they were added.
    std::span<char* const> groups() const { return keys_.entries().first(started_); }
    /// For a group of any table with this layout.
    std::string_view key_of(char const* group) const { return keys_.key_of(group); }
    std::size_t group_size() const { return layout_.size(); }
    std::size_t bytes_held() const { return keys_.bytes_held() + state_bytes_; }

    /// Calls `visit(i, group)` for each key.
    template <class Visit>
    void find_or_start(std::span<packed_key const> keys, Visit visit) {
        keys_.add_all(keys, [&](std::size_t i, char* group, bool is_new) __attribute__((always_inline)) {
            if (is_new) [[unlikely]]
                start(group);
            visit(i, group);
        });
    }

    /// Takes in one row for each key, and stores its group in `groups`. Calls `is_first(i)` for a row that is its
    /// group's earliest so far.
    template <class Visit>
    void add(std::span<packed_key const> keys, grouped_rows rows, char** groups, Visit is_first) {
        find_or_start(keys, [&, groups, positions = rows.positions](std::size_t i, char* group) {
            groups[i] = group;
            if (group_layout::note_position(group, positions[i])) is_first(i);
        });
        rows.groups = groups;
        state_bytes_ += layout_.add(rows);
    }

    /// The same for rows whose `groups` have been found.
    template <class Visit>
    void add_found(grouped_rows const rows, Visit is_first) {
        for (std::size_t i = 0; i < rows.count; ++i)
            if (group_layout::note_position(rows.groups[i], rows.positions[i])) is_first(i);
        state_bytes_ += layout_.add(rows);
    }

    /// Takes in groups of other tables. Calls `visit(group)` for each of its own that gets an earlier first row.
    template <class Visit>
    void merge(std::span<char* const> others, Visit visit) {
        constexpr std::size_t step = 1024;
        std::vector<packed_key> keys;
        for (std::size_t first = 0; first < others.size(); first += step) {
            keys.clear();
            for (char const* const group : others.subspan(first, std::min(step, others.size() - first)))
                keys.push_back(hashed_key(key_of(group)));
            find_or_start(keys, [&](std::size_t i, char* group) {
                if (layout_.merge(group, others[first + i])) visit(group);
            });
        }
    }

    /// Of `bytes_held`, what the states own.
    std::size_t state_bytes() const { return state_bytes_; }

private:
    [[gnu::noinline]] void start(char* group) {
        layout_.start(group);
        ++started_;
    }

    group_layout const& layout_;
    key_table keys_;
    std::size_t started_ = 0; ///< Fewer than the keys only if starting a state has thrown.
    std::size_t state_bytes_ = 0;
};

} // namespace penstock::detail
