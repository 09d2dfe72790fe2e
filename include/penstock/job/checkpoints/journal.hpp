#pragma once

#include <penstock/engine/ledger.hpp>
#include <penstock/io/scratch_file.hpp>
#include <penstock/job/checkpoints/rows.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace penstock::detail {

/// Stages by number, up to but without `end`.
struct stage_range {
    std::size_t first = 0;
    std::size_t end = 0;

    bool has(std::size_t stage) const { return first <= stage && stage < end; }
};

/// The bad rows, warnings and skipped rows of a run so far. A checkpoint takes a copy, and a resumed run books that
/// copy as if it had met them itself, so they reach its rejects, budgets and summary in their old order.
class journal final : public ledger_listener {
public:
    /// Says that a checkpoint accounts for these stages. If some run again for another user of their rows, they do
    /// not count twice.
    void close(stage_range stages) { closed_.push_back(stages); }

    void hear_morsel(morsel& piece, std::size_t first_stage) override {
        std::scoped_lock const lock(mutex_);
        if (&piece != &replayed_ && std::ranges::any_of(closed_, [&](auto range) { return range.has(first_stage); })) {
            std::ranges::fill(piece.counts, 0);
            piece.traces.clear();
            piece.incidents.clear();
            piece.skipped.clear();
            piece.records = 0;
        }
        std::uint32_t const cut = piece.halt ? piece.halt->record : no_record;
        auto const skipped = std::ranges::upper_bound(piece.skipped, cut) - piece.skipped.begin();
        if (skipped == 0 && piece.incidents.empty()) return;
        begin_entry(first_stage, false);
        open_.number(static_cast<std::uint64_t>(skipped));
        encode_frame(open_, piece.origin);
    }

    void hear_incident(incident const& event, location const& where) override {
        std::scoped_lock const lock(mutex_);
        open_.number(event.record);
        encode_location(open_, where, source_);
        for (std::string_view const part : {event.what.column, event.what.rule, event.what.value, event.what.message})
            open_.text(part);
        open_.flag(event.what.is_warning);
        open_.number(event.stage);
        open_.flag(event.opens_row);
        open_.text(event.row);
    }

    void hear_release(std::size_t relay) override {
        std::scoped_lock const lock(mutex_);
        begin_entry(relay, true);
    }

    void copy_to(checkpoint_writer& out, stage_range stages) {
        std::scoped_lock const lock(mutex_);
        end_entry();
        std::string bytes;
        for (entry const& each : entries_) {
            if (!stages.has(each.first_stage)) continue;
            bytes.resize(each.size);
            store_.read_at(each.offset, bytes.data(), each.size);
            out.add(block_tag::incidents, bytes);
        }
    }

    /// Books what a checkpoint holds. `counts` are those of its stages, from number `first`.
    void replay(checkpoint_file const& from, std::size_t first, std::span<stage_count const> counts, ledger& books) {
        for (checkpoint_file::block const& each : from.incidents) {
            replayed_.reset(replayed_.number + 1, books.policies(), false);
            replay_entry(from.read(each, replayed_.memory), books);
        }
        for (std::size_t i = 0; i < counts.size(); ++i) {
            std::uint64_t out = counts[i].out;
            std::uint64_t in = counts[i].in;
            // The ledger takes no more records at a time than a morsel can have.
            do {
                replayed_.reset(0, books.policies(), false);
                replayed_.counts[first + i] = std::exchange(out, 0);
                replayed_.records = std::min<std::uint64_t>(in, no_record);
                in -= replayed_.records;
                settle(books, first + i);
            } while (in > 0);
        }
    }

private:
    struct entry {
        std::size_t first_stage;
        std::uint64_t offset;
        std::size_t size;
    };

    void begin_entry(std::size_t first_stage, bool is_release) {
        end_entry();
        open_stage_ = first_stage;
        open_.number(first_stage);
        open_.flag(is_release);
    }

    void end_entry() {
        if (open_.bytes.empty()) return;
        std::uint64_t const offset = entries_.empty() ? 0 : entries_.back().offset + entries_.back().size;
        store_.write_at(offset, open_.bytes.text());
        entries_.push_back({open_stage_, offset, open_.bytes.size()});
        open_.bytes.clear();
        source_.clear();
    }

    void replay_entry(decoder in, ledger& books) {
        std::size_t const first_stage = in.number_below(books.policies().size());
        if (in.flag()) return books.release_rejects(first_stage);
        for (std::uint64_t left = in.number_below(no_record); left > 0; --left) replayed_.skip_row(0);
        places_.read_frame(in);
        replayed_.origin = &places_;
        // An original is saved once for each record, so the failures of one record share the number of its first.
        std::uint64_t previous = no_record;
        std::uint32_t record = 0;
        while (!in.at_end()) {
            std::uint64_t const saved = in.number();
            bool const is_new = std::exchange(previous, saved) != saved;
            if (is_new) record = saved == no_record ? no_record : places_.size();
            places_.read_location(in);
            incident const event{{in.text(), in.text(), in.text(), in.text(), in.flag()},
                                 in.number_below(books.policies().size()),
                                 record,
                                 in.flag(),
                                 in.text()};
            in.require(event.what.is_warning || books.policies()[event.stage] != on_bad_row::stop);
            replayed_.incidents.push_back(event);
        }
        settle(books, first_stage);
    }

    void settle(ledger& books, std::size_t first_stage) {
        stream_tally tally{first_stage};
        books.settle(replayed_, tally);
        if (replayed_.halt) std::rethrow_exception(replayed_.halt->problem);
    }

    std::vector<stage_range> closed_;
    std::mutex mutex_;
    scratch_file store_;
    std::vector<entry> entries_;
    encoder open_;
    std::size_t open_stage_ = 0;
    std::string source_;
    morsel replayed_;
    saved_origin places_;
};

} // namespace penstock::detail
