#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/expr/aggregate.hpp>
#include <penstock/value/key_table.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

// What group_by, pivot and expect share: a table of groups for each thread, merged at the end.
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
    static void note_position(char* group, std::uint64_t position) {
        store_word(group, std::min(position, first_position(group)));
    }

    void start(char* group) const {
        store_word(group, UINT64_MAX);
        for (auto const& each : aggregates_) each->start(group);
    }
    void destroy(char* group) const {
        for (auto const& each : aggregates_) each->destroy(group);
    }
    void merge(char* group, char const* other) const {
        note_position(group, first_position(other));
        for (auto const& each : aggregates_) each->merge(group, other);
    }
    void add(grouped_rows const& rows) const {
        for (auto const& each : aggregates_) each->add(rows);
    }

private:
    std::vector<std::shared_ptr<accumulator>> aggregates_;
    std::size_t size_ = sizeof(std::uint64_t);
    std::size_t alignment_ = alignof(std::uint64_t);
};

/// Groups by key, which own their states.
class group_table {
public:
    explicit group_table(group_layout const& layout) : layout_(layout), keys_(layout.size(), layout.alignment()) {}
    group_table(group_table const&) = delete;
    group_table& operator=(group_table const&) = delete;
    ~group_table() {
        for (char* const group : groups()) layout_.destroy(group);
    }

    /// In the order in which they were added.
    std::span<char* const> groups() const { return keys_.entries().first(started_); }
    std::string_view key_of(char const* group) const { return keys_.key_of(group); }

    /// Calls `visit(i, group, is_new)` for each key.
    template <class Visit>
    void find_or_start(std::span<packed_key const> keys, Visit visit) {
        keys_.add_all(keys, [&](std::size_t i, char* group, bool is_new) __attribute__((always_inline)) {
            if (is_new) [[unlikely]]
                start(group);
            visit(i, group, is_new);
        });
    }

    void merge(group_table const& other) {
        constexpr std::size_t step = 1024;
        std::vector<packed_key> keys;
        for (std::size_t first = 0; first < other.groups().size(); first += step) {
            keys.clear();
            for (char const* const group : other.groups().subspan(first, std::min(step, other.groups().size() - first)))
                keys.push_back(hashed_key(other.key_of(group)));
            find_or_start(keys,
                          [&](std::size_t i, char* group, bool) { layout_.merge(group, other.groups()[first + i]); });
        }
    }

private:
    [[gnu::noinline]] void start(char* group) {
        layout_.start(group);
        ++started_;
    }

    group_layout const& layout_;
    key_table keys_;
    std::size_t started_ = 0; ///< Fewer than the keys only if starting a state has thrown.
};

/// The aggregation of one stage in one run.
class grouping {
public:
    grouping(schema const& input, std::vector<std::size_t> keys, std::shared_ptr<group_layout const> layout,
             std::size_t threads)
        : input_(input), keys_(std::move(keys)), shared_layout_(std::move(layout)), layout_(*shared_layout_),
          workers_(threads) {}

    group_layout const& layout() const { return layout_; }
    std::size_t key_width() const { return keys_.size(); }

    /// Takes in a morsel, on any thread. Returns the rows with which this thread met a group for the first time.
    std::span<std::uint32_t const> add(morsel const& piece) {
        worker& own = worker_at(piece.worker);
        batch const& rows = piece.rows;
        own.keys.assign(rows.cells.data(), rows.width, rows.size(), keys_);
        own.groups.resize(rows.size());
        own.firsts.clear();
        std::uint64_t const position = piece.number << 32;
        char** const groups = own.groups.data();
        own.table.find_or_start(own.keys.keys(), [&, position, groups](std::size_t i, char* group, bool is_new) {
            groups[i] = group;
            group_layout::note_position(group, position + i);
            if (is_new) own.firsts.push_back(static_cast<std::uint32_t>(i));
        });
        layout_.add({rows.cells.data(), rows.width, rows.size(), groups, position});
        return {own.firsts.data(), own.firsts.size()};
    }

    /// All groups, in no fixed order. Without keys there is always one.
    std::span<char* const> finish() {
        group_table& all = worker_at(0).table;
        for (std::size_t i = 1; i < workers_.size(); ++i)
            if (workers_[i]) all.merge(std::exchange(workers_[i], nullptr)->table);
        if (keys_.empty())
            all.find_or_start(std::array{hashed_key({no_text, key_block})}, [](std::size_t, char*, bool) {});
        return all.groups();
    }

    /// After `finish`, on any thread: a group's packed key, and its cells.
    std::string_view packed_key_of(char const* group) const { return workers_[0]->table.key_of(group); }
    void load_key(char const* group, cell* cells, arena& memory) const {
        char const* next = packed_key_of(group).data();
        for (std::size_t i = 0; i < keys_.size(); ++i) next = unpack(next, cells[i], memory);
    }

    /// The value of one aggregate in `states`. An error names the key of `group`, or says "the total" for null.
    cell result(std::size_t aggregate, char* states, char const* group, arena& memory) const {
        try {
            return layout_[aggregate].result(states, memory);
        } catch (std::runtime_error const& problem) {
            fail(cause::data, "{} for {}: {}", layout_[aggregate].description, describe_key(group, memory),
                 problem.what());
        }
    }

private:
    struct worker {
        explicit worker(group_layout const& layout) : table(layout) {}
        group_table table;
        key_batch keys;
        buffer<char*> groups;
        buffer<std::uint32_t> firsts;
    };

    worker& worker_at(std::size_t number) {
        if (!workers_[number]) workers_[number] = std::make_unique<worker>(layout_);
        return *workers_[number];
    }

    std::string describe_key(char const* group, arena& memory) const {
        if (group == nullptr || keys_.empty()) return "the total";
        cell* const cells = memory.allocate<cell>(keys_.size());
        load_key(group, cells, memory);
        std::string text;
        for (std::size_t i = 0; i < keys_.size(); ++i) {
            std::string const value = text_of(cells[i], input_[keys_[i]], "null");
            add_to_list(text, fmt::format("{} = {}", input_[keys_[i]].name,
                                          cells[i].has_characters() ? excerpt(value) : value));
        }
        return text;
    }

    schema const& input_;
    std::vector<std::size_t> keys_;
    std::shared_ptr<group_layout const> shared_layout_;
    group_layout const& layout_;
    std::vector<std::unique_ptr<worker>> workers_;
};

} // namespace penstock::detail
