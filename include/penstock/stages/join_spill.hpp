#pragma once

#include <penstock/engine/scheduler.hpp>
#include <penstock/engine/spill_merge.hpp>
#include <penstock/stages/join_batches.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

// A join whose right side does not fit in memory. Both sides are split by key into partitions on disk, each pair of
// partitions is joined in memory, and the results are merged back into the order of the left side.
namespace penstock::detail {

/// The rows of one side, on their way into partitions. Each lane takes rows in the order of their positions.
class split_side {
public:
    split_side(spill_store& store, join_side const& side, std::size_t lanes, std::size_t level)
        : side_(side), parts_(store, lanes, level), keys_(lanes) {}

    template <class PositionOf>
    void add(std::size_t lane, cell const* cells, std::size_t count, PositionOf position_of_row) {
        std::size_t const width = side_.columns->size();
        keys_[lane].assign(cells, width, count, side_.keys);
        for (std::size_t i = 0; i < count; ++i, cells += width) {
            std::uint64_t const position = position_of_row(i);
            // Rows with a null match nothing, so they need not crowd into one partition.
            parts_.add(lane, side_.has_null(cells) ? position : keys_[lane].keys()[i].hash, position, {cells, width});
        }
    }

    void add(std::size_t lane, morsel const& piece) {
        add(lane, piece.rows.cells.data(), piece.rows.size(), [&](std::size_t i) { return piece.number << 32 | i; });
    }

    std::vector<std::vector<spill_run>> finish() { return parts_.finish_by_worker(); }

private:
    join_side const& side_;
    spill_partitions parts_;
    std::vector<key_batch> keys_;
};

class spilled_join {
public:
    /// Takes over the rows of `so_far`.
    spilled_join(join_terms const& terms, run_context& run, join_table const& so_far)
        : terms_(terms), run_(run), store_(std::make_shared<spill_store>(run.memory)),
          right_(*store_, terms.right, run.threads + 1, 0), left_(*store_, terms.left, run.threads, 0) {
        so_far.for_each([&](std::uint64_t position, std::span<cell const> cells) {
            right_.add(run.threads, cells.data(), 1, [&](std::size_t) { return position; });
        });
    }

    /// From an ordered step.
    void add_right_in_turn(morsel const& piece) { right_.add(run_.threads, piece); }
    /// From a parallel step.
    void add_right(morsel const& piece) { right_.add(piece.worker, piece); }
    void end_right() { right_parts_ = right_.finish(); }

    /// From a parallel step.
    void add_left(morsel const& piece) {
        store_->note_labels(piece);
        left_.add(piece.worker, piece);
    }

    /// Joins the partitions on all threads, as the work of `stage`, and gives the source of the output.
    std::unique_ptr<reader> finish(std::size_t stage) {
        std::vector<runs> const left_parts = left_.finish();
        share_ = std::max(run_.memory.available() / run_.threads, run_.memory.guaranteed());
        stream pairs;
        pairs.first_stage = pairs.last_stage = stage;
        pairs.claim = [](morsel& piece) { return piece.number < spill_partitions::count; };
        pairs.add_step(step_mode::parallel, [&](morsel& piece) {
            if (!piece.last) join_pair(left_parts[piece.number], right_parts_[piece.number], 1);
        });
        scheduler(pairs, run_, false).next();
        if (repeat_) throw error(cause::data, repeat_->message);
        return read_merged(store_, std::move(results_), terms_.width(), run_);
    }

private:
    using runs = std::vector<spill_run>;

    /// Added to the position of a right row without a match, so that it follows all left rows.
    static constexpr std::uint64_t after_left = std::uint64_t{1} << 63;

    static std::uint64_t total(runs const& part, std::uint64_t spill_run::* measure) {
        std::uint64_t sum = 0;
        for (spill_run const& each : part) sum += each.*measure;
        return sum;
    }

    /// Calls `use(batch, position_of_row)` for the rows of a partition, in order, in batches that may
    /// grow `growth` times.
    template <class Use>
    void read(runs const& part, join_side const& side, Use use, std::size_t growth = 1) const {
        spill_merger rows(*store_, part);
        std::size_t const bytes = 1 + store_->block_size() / growth;
        for (spilled_batch some; rows.next(some, side.columns->size(), bytes);)
            use(some, [&](std::size_t i) { return some.positions[i]; });
    }

    std::vector<runs> split(runs const& part, join_side const& side, std::size_t level) const {
        split_side smaller(*store_, side, 1, level);
        read(part, side, [&](spilled_batch const& some, auto position_of_row) {
            smaller.add(0, some.rows.cells.data(), some.rows.size(), position_of_row);
        });
        return smaller.finish();
    }

    void join_pair(runs const& left, runs const& right, std::size_t next_level) {
        std::uint64_t const count = total(right, &spill_run::rows);
        if (count == 0 && (!terms_.keeps_unmatched() || total(left, &spill_run::rows) == 0)) return;
        if (count < 2 || next_level == spill_partitions::levels ||
            total(right, &spill_run::bytes) + count * join_table::overhead(terms_) <= share_)
            return join_in_memory(left, right);
        std::vector<runs> const rights = split(right, terms_.right, next_level);
        // Rows that do not come apart have one key, and must be held together.
        if (std::ranges::any_of(rights, [&](runs const& each) { return total(each, &spill_run::rows) == count; }))
            return join_in_memory(left, right);
        std::vector<runs> const lefts = split(left, terms_.left, next_level);
        for (std::size_t i = 0; i < rights.size(); ++i) join_pair(lefts[i], rights[i], next_level + 1);
    }

    void join_in_memory(runs const& left, runs const& right) {
        join_table table(terms_);
        right_batch packed;
        read(right, terms_.right, [&](spilled_batch const& some, auto position_of_row) {
            packed.assign(terms_, some.rows, position_of_row);
            packed.add_to(table);
        });
        std::size_t const most_matches = table.most_matches();
        table.seal();
        spill_run joined = table.repeat() ? spill_run() : probe(left, table, most_matches);
        std::scoped_lock const lock(mutex_);
        results_.push_back(std::move(joined));
        if (auto const& found = table.repeat(); found && (!repeat_ || found->position < repeat_->position))
            repeat_ = found;
    }

    spill_run probe(runs const& left, join_table& table, std::size_t most_matches) const {
        spill_writer out(*store_);
        join_probe lookup;
        batch spare;
        auto const write_matches = [&](spilled_batch& some, auto position_of_row) {
            lookup.apply(terms_, table, some.rows, spare, some.memory);
            for (std::size_t i = 0; i < some.rows.size(); ++i)
                out.add(position_of_row(some.rows.records[i]), {some.rows[i], some.rows.width});
        };
        read(left, terms_.left, write_matches, most_matches);
        std::vector<cell> cells(terms_.width());
        arena memory;
        for (held_row const* const row : table.rows()) {
            if (row->is_matched) continue;
            memory.clear();
            terms_.load_right_alone(row->packed, cells.data(), memory);
            out.add(after_left | row->position, cells);
        }
        return out.finish();
    }

    join_terms const& terms_;
    run_context& run_;
    std::shared_ptr<spill_store> store_;
    split_side right_;
    split_side left_;
    std::vector<runs> right_parts_;
    std::size_t share_ = 0; ///< The memory for each thread's table.
    std::mutex mutex_;
    runs results_;
    std::optional<repeated_key> repeat_;
};

} // namespace penstock::detail
