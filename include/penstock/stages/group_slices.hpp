#pragma once

#include <penstock/engine/spill_merge.hpp>
#include <penstock/engine/stream.hpp>
#include <penstock/stages/grouping.hpp>

#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>
#include <vector>

// The end of a grouping that has spilled. Each partition's rows, together with its groups in memory, are aggregated
// into a slice of the result. The stage writes each slice as a sorted run, and these are merged.
namespace penstock::detail {

/// The finished rows of all slices. A row that cannot be made has its error thrown when its turn comes.
class slice_results {
public:
    explicit slice_results(std::shared_ptr<spill_store> store) : store_(std::move(store)) {}

    /// Writes a run of `count` rows, on any thread. `fill(i, cells, memory)` makes row `i`, whose place in the order is
    /// given by the bytes that `write_key(i, out)` appends and then by `position_of(i)`, which no other row has.
    template <class Fill, class WriteKey, class PositionOf>
    void write(std::size_t count, std::size_t width, Fill fill, WriteKey write_key, PositionOf position_of) {
        spill_writer out(*store_);
        std::vector<cell> cells(width);
        arena memory;
        buffer<char> row;
        for (std::size_t i = 0; i < count && !cells.empty(); ++i) {
            memory.clear();
            row.clear();
            try {
                fill(i, cells.data(), memory);
            } catch (error const&) {
                cells.clear();
                std::scoped_lock const lock(mutex_);
                problems_.emplace(position_of(i), std::current_exception());
            }
            store_->pack_row(row, position_of(i), cells, [&](buffer<char>& key) { write_key(i, key); });
            out.add(packed_row{row.data()});
        }
        spill_run run = out.finish();
        std::scoped_lock const lock(mutex_);
        runs_.push_back(std::move(run));
    }

    /// All rows in order, after the last `write`.
    std::unique_ptr<reader> read(std::size_t width, run_context const& run) {
        if (problems_.empty()) return read_merged(store_, std::move(runs_), width, run);
        runs_ = fewer_runs(*store_, std::move(runs_), run.memory);
        spill_merger rows(*store_, runs_);
        std::uint64_t good = 0;
        for (; !problems_.contains(rows.front().position()); rows.pop()) ++good;
        return std::make_unique<failing_reader>(read_merged(store_, std::move(runs_), width, run, good),
                                                problems_.at(rows.front().position()));
    }

private:
    class failing_reader final : public reader {
    public:
        failing_reader(std::unique_ptr<reader> rows, std::exception_ptr problem) : rows_(std::move(rows)) {
            problem_.swap(problem);
        }

        bool claim(morsel& piece) override {
            if (!rows_->claim(piece)) std::rethrow_exception(problem_);
            return true;
        }
        void decode(morsel& piece) override { rows_->decode(piece); }

    private:
        std::unique_ptr<reader> rows_;
        std::exception_ptr problem_;
    };

    std::shared_ptr<spill_store> store_;
    std::mutex mutex_;
    std::vector<spill_run> runs_;
    std::map<std::uint64_t, std::exception_ptr> problems_;
};

class group_slices {
public:
    /// Gets the finished groups of one slice, on any thread.
    using consumer = std::function<void(std::span<char* const>)>;

    group_slices(std::shared_ptr<grouping> groups, memory_budget& budget, consumer use)
        : groups_(std::move(groups)), budget_(budget), use_(std::move(use)) {}

    void prepare() { parts_ = divided(groups_->take_spilled(), groups_->groups(), 0); }
    void finish_part(std::size_t number) { finish(std::exchange(parts_[number], {}), 1); }

private:
    struct part {
        spill_run rows;
        std::vector<char*> groups{};
    };

    /// The partitions that `runs` are at `level`, each with its share of `groups`.
    std::vector<part> divided(std::vector<spill_run> runs, std::span<char* const> groups, std::size_t level) const {
        std::vector<part> parts;
        parts.reserve(runs.size());
        for (spill_run& rows : runs) parts.push_back({std::move(rows)});
        std::vector<std::size_t> together(groups_->keys_together());
        std::iota(together.begin(), together.end(), 0U);
        std::vector<cell> cells(groups_->key_width());
        key_batch key;
        arena memory;
        for (char* const group : groups) {
            memory.clear();
            groups_->load_key(group, cells.data(), memory);
            key.assign(cells.data(), cells.size(), 1, together);
            parts[spill_partitions::index_of(key.keys()[0].hash, level)].groups.push_back(group);
        }
        return parts;
    }

    void finish(part const& whole, std::size_t level, bool may_split = true) {
        if (whole.rows.rows == 0 && whole.groups.empty()) return;
        if (finish_if_it_fits(whole, may_split && level < spill_partitions::levels)) return;
        spill_partitions smaller(*groups_->store(), 1, level);
        for_each_batch(whole, groups_->keys().first(groups_->keys_together()),
                       [&](spilled_batch const& some, std::span<packed_key const> keys) {
                           for (std::size_t i = 0; i < keys.size(); ++i)
                               smaller.add(0, keys[i].hash, some.positions[i], {some.rows[i], some.rows.width});
                           return true;
                       });
        // Rows that all stay together are most likely one key's, which no further split would make smaller.
        for (part const& each : divided(smaller.finish(), whole.groups, level))
            finish(each, level + 1, each.rows.rows < whole.rows.rows);
    }

    bool finish_if_it_fits(part const& whole, bool may_refuse) {
        memory_reservation held(budget_);
        group_table table(groups_->layout());
        table.merge(whole.groups, [](char*) {});
        buffer<char*> groups;
        bool const fits =
            for_each_batch(whole, groups_->keys(), [&](spilled_batch const& some, std::span<packed_key const> keys) {
                groups.resize(keys.size());
                table.add(keys,
                          {some.rows.cells.data(), some.rows.width, keys.size(), nullptr, some.positions.data(),
                           some.rows.records.data()},
                          groups.data(), [](std::size_t) {});
                return held.resize(table.bytes_held() + table.groups().size() * sizeof(sighting)) || !may_refuse ||
                       table.groups().size() == 1 || table.bytes_held() < 4096;
            });
        if (fits) use_(table.groups());
        return fits;
    }

    /// Calls `visit(rows, keys)` until it says false, and returns whether it never did.
    template <class Visit>
    bool for_each_batch(part const& whole, std::span<std::size_t const> columns, Visit visit) const {
        spill_reader in(*groups_->store(), whole.rows);
        spilled_batch some;
        key_batch keys;
        while (in.next(some, groups_->input_width())) {
            keys.assign(some.rows.cells.data(), some.rows.width, some.rows.size(), columns);
            if (!visit(some, keys.keys())) return false;
        }
        return true;
    }

    std::shared_ptr<grouping> groups_;
    memory_budget& budget_;
    consumer use_;
    std::vector<part> parts_;
};

/// Ends the stream that feeds `groups`, and adds one that, if they have spilled, calls `begin` and then `use` for each
/// slice. The caller then gives `flow` its source.
inline void finish_in_slices(stream& flow, run_context& run, std::shared_ptr<grouping> const& groups,
                             std::function<void(morsel&)> begin, group_slices::consumer use) {
    auto const slices = std::make_shared<group_slices>(groups, run.memory, std::move(use));
    flow.start_next();
    flow.claim = [groups, slices, begin = std::move(begin)](morsel& piece) {
        if (!groups->has_spilled()) return false;
        if (piece.number == 0) {
            begin(piece);
            slices->prepare();
        }
        return piece.number < spill_partitions::count;
    };
    flow.add_step(step_mode::parallel, [slices](morsel& piece) {
        if (!piece.last && !piece.halt) slices->finish_part(piece.number);
    });
    flow.at_end.emplace_back([groups] {
        if (groups->has_spilled()) groups->release();
    });
    flow.start_next();
}

} // namespace penstock::detail
