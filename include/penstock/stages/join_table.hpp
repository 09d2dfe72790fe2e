#pragma once

#include <penstock/stages/join_terms.hpp>
#include <penstock/value/key_table.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The right side of a join, or a share of it, in memory.
namespace penstock::detail {

/// A row of the right side.
struct held_row {
    held_row* next; ///< The next that matches the same left rows.
    std::int64_t time;
    std::uint64_t position;
    char const* packed;
    mutable std::atomic<bool> is_matched; ///< Kept only in a full join.
};

/// What a join needs of a row besides its key.
struct join_item {
    std::uint64_t position;
    std::int64_t time;
    bool has_null; ///< In its key or time, so that it matches nothing.
    std::string_view packed;
};

/// A right row that has the key of an earlier one.
struct repeated_key {
    std::uint64_t position;
    std::string message;
};

/// Finds the first place from a given one that has not been struck out.
class open_places {
public:
    explicit open_places(std::size_t count = 0) : links_(count + 1) { std::iota(links_.begin(), links_.end(), 0UL); }

    void strike(std::size_t at) { links_[at] = at + 1; }
    /// `count` if there is none.
    std::size_t from(std::size_t at) {
        while (links_[at] != at) at = links_[at] = links_[links_[at]];
        return at;
    }

private:
    std::vector<std::size_t> links_;
};

/// The rows of a few integer keys, which are found without packing them.
class number_index {
public:
    /// With more, it would not stay in the cache, and the batched lookups of `key_table` are as fast.
    static constexpr std::size_t most_keys = 1 << 14;

    explicit number_index(std::size_t keys) : mask_(std::bit_ceil(4 * keys) - 1), slots_(mask_ + 1) {}

    void add(std::int64_t key, held_row const* first) { slots_[place_of(key)] = {key, first}; }
    held_row const* find(cell const& key) const {
        return key.is_null() ? nullptr : slots_[place_of(key.integer)].first;
    }

private:
    struct slot {
        std::int64_t key = 0;
        held_row const* first = nullptr;
    };

    std::size_t place_of(std::int64_t key) const {
        std::size_t at = fold_product(static_cast<std::uint64_t>(key) ^ secret_, 0x9E3779B97F4A7C15) & mask_;
        while (slots_[at].key != key && slots_[at].first != nullptr) at = (at + 1) & mask_;
        return at;
    }

    std::uint64_t secret_ = hash_secret()[0];
    std::size_t mask_;
    std::vector<slot> slots_;
};

class join_table {
public:
    explicit join_table(join_terms const& terms) : terms_(terms) {}

    /// Adds rows in the order of their positions.
    void add(std::span<packed_key const> keys, join_item const* items) {
        keys_.add_all(keys, [&](std::size_t i, char* entry, bool is_new) {
            if (is_new) {
                new (entry) key_rows{};
                bytes_ += bytes_for_key + keys[i].size;
            }
            add(entry, items[i]);
        });
    }

    /// Before it is sealed: the most output rows that one left row can become.
    std::size_t most_matches() const {
        std::size_t most = 1;
        if (terms_.repeats != on_repeat::multiply || terms_.only_filters()) return most;
        std::vector<std::int64_t> times;
        for (char* const entry : keys_.entries()) {
            times.clear();
            for (held_row const* row = rows_of(entry).list.first; row != nullptr; row = row->next)
                times.push_back(row->time);
            std::ranges::sort(times);
            for (std::size_t i = most; i < times.size(); ++i)
                if (times[i] == times[i - most]) ++most;
        }
        return most;
    }

    /// Ends the adding.
    void seal() {
        if (!terms_.has_timeline()) return index_numbers();
        std::vector<held_row*> rows;
        for (char* const entry : keys_.entries()) {
            rows.clear();
            for (held_row* row = rows_of(entry).list.first; row != nullptr; row = row->next) rows.push_back(row);
            std::ranges::sort(rows, {}, [](held_row const* row) { return std::pair(row->time, row->position); });
            std::size_t const begin = moments_.size();
            for (std::size_t i = 0; i < rows.size(); ++i) {
                rows[i]->next = nullptr;
                if (i == 0 || rows[i - 1]->time != rows[i]->time) {
                    moments_.push_back({rows[i]->time, rows[i]});
                    continue;
                }
                rows[i - 1]->next = rows[i];
                note_repeat(entry, rows[i]->time, rows[i]->position);
            }
            rows_of(entry).moments = {begin, moments_.size()};
        }
        if (terms_.pairs_off()) onwards_ = backwards_ = open_places(moments_.size());
    }

    /// Calls `visit(i, first)` for each key in turn, with the first of the rows that it matches, or null.
    /// `time_of(i)` gives an optional. Any number of threads may call at once, unless rows pair off.
    template <class TimeOf, class Visit>
    [[gnu::always_inline]] void match(std::span<packed_key const> keys, TimeOf time_of, Visit visit) {
        bool const is_plain = !terms_.has_timeline();
        keys_.find_all(keys, [&](std::size_t i, char* entry) __attribute__((always_inline)) {
            visit(i, entry == nullptr ? nullptr : is_plain ? rows_of(entry).list.first : take(entry, time_of(i)));
        });
    }

    /// Before it is sealed: calls `visit(position, cells)` for each row in order. Cells that it lacks are null.
    template <class Visit>
    void for_each(Visit visit) const {
        std::vector<std::pair<held_row const*, char const*>> rows;
        rows.reserve(row_count_);
        for (held_row const* row = with_null_.first; row != nullptr; row = row->next) rows.emplace_back(row, nullptr);
        for (char* const entry : keys_.entries())
            for (held_row const* row = rows_of(entry).list.first; row != nullptr; row = row->next)
                rows.emplace_back(row, entry);
        std::ranges::sort(rows, {}, [](auto const& each) { return each.first->position; });
        std::vector<cell> cells(terms_.right.columns->size());
        arena memory;
        for (auto const& [row, entry] : rows) {
            memory.clear();
            if (entry != nullptr) load_key(entry, row->time, cells.data(), memory);
            char const* packed = row->packed;
            for (std::size_t const at : terms_.held) packed = unpack(packed, cells[at], memory);
            visit(row->position, std::span<cell const>(cells));
        }
    }

    /// Once it is sealed: a faster way to match, for some tables.
    std::optional<number_index> const& numbers() const { return numbers_; }
    /// For a full join: every row, in the order in which they were added.
    std::span<held_row* const> rows() const { return {all_.data(), all_.size()}; }
    /// The first repeat that the join does not allow. Those of an as-of join are known once it is sealed.
    std::optional<repeated_key> const& repeat() const { return repeat_; }
    /// About how much memory it takes, and will once it is sealed.
    std::size_t bytes() const { return bytes_; }
    /// About how much a row with a key of its own takes beyond its packed cells.
    static std::size_t overhead(join_terms const& terms) { return bytes_for_key + key_block + bytes_for_row(terms); }

private:
    struct row_list {
        held_row *first, *last;

        void add(held_row* row) { last = (first == nullptr ? first : last->next) = row; }
    };
    /// The rows of one key with one time.
    struct moment {
        std::int64_t time;
        held_row* first;
    };
    struct moment_range {
        std::size_t begin, end;
    };
    union key_rows {
        row_list list;
        moment_range moments; ///< Once a table with a timeline is sealed.
    };

    /// The entry, and its share of an index that is growing.
    static constexpr std::size_t bytes_for_key = 64;

    /// The header, and its share of `for_each`, of the timeline and of a full join's last morsel.
    static std::size_t bytes_for_row(join_terms const& terms) {
        return sizeof(held_row) + 20 + (terms.has_timeline() ? 3 * sizeof(moment) : 0) +
               (terms.kind == join_kind::full ? sizeof(cell) * (terms.width() + 1) : 0);
    }

    static key_rows& rows_of(char* entry) { return *std::launder(reinterpret_cast<key_rows*>(entry)); }

    void add(char* entry, join_item const& item) {
        row_list& list = item.has_null ? with_null_ : rows_of(entry).list;
        bool const is_full = terms_.kind == join_kind::full;
        bool const repeats = !item.has_null && list.first != nullptr && !terms_.has_timeline();
        if ((item.has_null && !is_full) || (repeats && terms_.only_filters())) return;
        if (repeats && terms_.repeats == on_repeat::refuse) return note_repeat(entry, item.time, item.position);
        char* const packed = memory_.allocate(item.packed.size());
        std::ranges::copy(item.packed, packed);
        auto* const row =
            new (headers_.allocate<held_row>(1)) held_row{nullptr, item.time, item.position, packed, false};
        list.add(row);
        if (is_full) all_.push_back(row);
        ++row_count_;
        bytes_ += item.packed.size() + bytes_for_row(terms_);
    }

    void index_numbers() {
        std::vector<std::size_t> const& keys = terms_.right.keys;
        if (terms_.kind == join_kind::full || keys_.size() > number_index::most_keys || keys.size() != 1 ||
            (*terms_.right.columns)[keys[0]].type != kind::integer)
            return;
        number_index& index = numbers_.emplace(keys_.size());
        for (char* const entry : keys_.entries()) {
            cell key;
            char const* const packed = keys_.key_of(entry).data();
            unpack(packed, key, memory_);
            if (!key.is_null()) index.add(key.integer, rows_of(entry).list.first);
        }
    }

    /// Puts an entry's key and a time in their places in a right row.
    void load_key(char const* entry, std::int64_t time, cell* row, arena& memory) const {
        char const* packed = keys_.key_of(entry).data();
        for (std::size_t const at : terms_.right.keys) packed = unpack(packed, row[at], memory);
        if (std::size_t const at = terms_.right.time; at != nowhere)
            row[at] = cell::of((*terms_.right.columns)[at].type, time);
    }

    void note_repeat(char const* entry, std::int64_t time, std::uint64_t position) {
        if (terms_.repeats != on_repeat::refuse || terms_.only_filters()) return;
        if (repeat_ && repeat_->position < position) return;
        std::vector<cell> row(terms_.right.columns->size());
        arena memory;
        load_key(entry, time, row.data(), memory);
        repeat_ = {position,
                   terms_.right.repeat_message(terms_.right_name, row.data()).append(terms_.advice_on_repeat)};
    }

    held_row* take(char* entry, std::optional<std::int64_t> time) {
        std::size_t const at = time ? closest(rows_of(entry).moments, *time) : nowhere;
        if (at == nowhere) return nullptr;
        return terms_.pairs_off() ? use_up(at) : moments_[at].first;
    }

    /// The moment in `range` that `time` matches, or `nowhere`.
    std::size_t closest(moment_range range, std::int64_t time) {
        moment const* const all = moments_.data();
        auto const found = std::ranges::equal_range(all + range.begin, all + range.end, time, {}, &moment::time);
        auto later = static_cast<std::size_t>(found.begin() - all);
        auto past_earlier = static_cast<std::size_t>(found.end() - all);
        if (terms_.pairs_off()) {
            later = onwards_.from(later);
            past_earlier = moments_.size() - backwards_.from(moments_.size() - past_earlier);
        }
        std::size_t best = nowhere;
        std::uint64_t least = terms_.tolerance;
        auto const weigh = [&](std::size_t at, std::int64_t from, std::int64_t to) {
            std::uint64_t const gap = static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
            if (gap > least) return;
            best = at;
            least = gap;
        };
        if (terms_.direction != look::back && later < range.end) weigh(later, time, all[later].time);
        if (terms_.direction != look::ahead && past_earlier > range.begin)
            weigh(past_earlier - 1, all[past_earlier - 1].time, time);
        return best;
    }

    held_row* use_up(std::size_t at) {
        held_row* const row = moments_[at].first;
        moments_[at].first = std::exchange(row->next, nullptr);
        if (moments_[at].first == nullptr) {
            onwards_.strike(at);
            backwards_.strike(moments_.size() - 1 - at);
        }
        return row;
    }

    join_terms const& terms_;
    key_table keys_{sizeof(key_rows)};
    arena memory_;
    arena headers_; ///< They change while other threads read text and its padding, so they lie apart from it.
    row_list with_null_{};
    std::vector<held_row*> all_;
    buffer<moment> moments_;
    open_places onwards_;
    open_places backwards_; ///< Counted from the last moment.
    std::optional<number_index> numbers_;
    std::optional<repeated_key> repeat_;
    std::size_t row_count_ = 0;
    std::size_t bytes_ = 0;
};

} // namespace penstock::detail
