#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/engine/run_context.hpp>
#include <penstock/engine/spill.hpp>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

// Merges runs that are each in order of key and then position. Rows that tie keep the order of the runs.
namespace penstock::detail {

/// Reads all of its runs at once, with a block of memory for each.
class spill_merger {
public:
    spill_merger(spill_store const& store, std::vector<spill_run> runs) {
        cursors_.reserve(runs.size());
        for (spill_run& run : runs)
            if (run.rows > 0) cursors_.push_back({spill_reader(store, std::move(run))});
        for (cursor& each : cursors_) each.start_block();
        losers_.resize(cursors_.size());
        if (!cursors_.empty()) winner_ = play(1);
    }

    bool empty() const { return cursors_.empty() || cursors_[winner_].row.start == nullptr; }
    /// Good until `pop`.
    packed_row front() const { return cursors_[winner_].row; }

    void pop() {
        cursors_[winner_].advance();
        for (std::size_t node = (winner_ + cursors_.size()) / 2; node > 0; node /= 2)
            if (precedes(losers_[node], winner_)) std::swap(losers_[node], winner_);
    }

    /// The next rows, about `bytes` of them and at least one; false at the end.
    bool next(spilled_batch& into, std::size_t width, std::size_t bytes) {
        for (into.bytes.clear(); !empty() && into.bytes.size() < bytes; pop()) into.bytes.append(front().bytes());
        into.unpack_all(width);
        return !into.rows.empty();
    }

private:
    struct cursor {
        spill_reader blocks;
        buffer<char> block{};
        packed_row row{}; ///< Null after the last.

        void start_block() { row.start = blocks.next(block) ? block.data() : nullptr; }
        void advance() {
            row.start += row.size();
            if (row.start == block.end()) start_block();
        }
    };

    bool precedes(std::size_t first, std::size_t second) const {
        packed_row const a = cursors_[first].row;
        packed_row const b = cursors_[second].row;
        if (a.start == nullptr || b.start == nullptr) return a.start != nullptr;
        if (int const order = a.key().compare(b.key()); order != 0) return order < 0;
        return a.position() != b.position() ? a.position() < b.position() : first < second;
    }

    /// Fills the tournament below `node`, and returns its winner.
    std::size_t play(std::size_t node) {
        if (node >= cursors_.size()) return node - cursors_.size();
        std::size_t winner = play(2 * node);
        losers_[node] = play(2 * node + 1);
        if (precedes(losers_[node], winner)) std::swap(losers_[node], winner);
        return winner;
    }

    std::vector<cursor> cursors_;
    std::vector<std::size_t> losers_;
    std::size_t winner_ = 0;
};

/// Merges neighbouring runs until a block of each fits in an eighth of the limit.
inline std::vector<spill_run> fewer_runs(spill_store& store, std::vector<spill_run> runs, memory_budget const& budget) {
    while (true) {
        std::size_t largest = store.block_size();
        for (spill_run const& run : runs)
            for (spill_run::block const& block : run.blocks) largest = std::max(largest, block.size);
        std::size_t const most = std::max<std::size_t>(4, budget.limit() / 8 / largest);
        if (runs.size() <= most) return runs;
        std::vector<spill_run> longer;
        for (auto next = runs.begin(); next != runs.end();) {
            auto const end = next + std::min(static_cast<std::ptrdiff_t>(most), runs.end() - next);
            spill_merger some(store, {std::make_move_iterator(next), std::make_move_iterator(end)});
            spill_writer out(store);
            for (; !some.empty(); some.pop()) out.add(some.front());
            longer.push_back(out.finish());
            next = end;
        }
        runs = std::move(longer);
    }
}

class merged_reader final : public reader {
public:
    merged_reader(std::shared_ptr<spill_store> store, std::vector<spill_run> runs, std::size_t width,
                  run_context const& run, std::uint64_t most)
        : store_(std::move(store)), merger_(*store_, fewer_runs(*store_, std::move(runs), run.memory)), width_(width),
          morsel_size_(run.morsel_size), left_(most) {}

    bool claim(morsel& piece) override {
        piece.labels = store_->labels();
        auto& bytes = piece.local<buffer<char>>(this);
        for (bytes.clear(); left_ > 0 && !merger_.empty() && bytes.size() < morsel_size_; merger_.pop(), --left_)
            bytes.append(merger_.front().bytes());
        return !bytes.empty();
    }

    void decode(morsel& piece) override {
        auto const& bytes = piece.local<buffer<char>>(this);
        piece.rows.reset(width_);
        piece.memory.trust(bytes.text());
        for (packed_row row{bytes.data()}; row.start != bytes.end(); row.start += row.size())
            row.load(piece.rows.add(), width_, piece.memory);
    }

private:
    std::shared_ptr<spill_store> store_;
    spill_merger merger_;
    std::size_t width_;
    std::size_t morsel_size_;
    std::uint64_t left_;
};

/// A source of the first `width` cells of the rows of any number of runs, in order, up to `most` rows.
inline std::unique_ptr<reader> read_merged(std::shared_ptr<spill_store> store, std::vector<spill_run> runs,
                                           std::size_t width, run_context const& run, std::uint64_t most = UINT64_MAX) {
    return std::make_unique<merged_reader>(std::move(store), std::move(runs), width, run, most);
}

} // namespace penstock::detail
