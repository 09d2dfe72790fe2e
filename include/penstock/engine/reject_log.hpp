#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/engine/policy.hpp>
#include <penstock/schema/element.hpp>
#include <penstock/value/utf8_check.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// One policy other than `stop` during one run: its count of bad rows, its rejects and its originals.
class reject_log {
public:
    reject_log(std::shared_ptr<tolerance const> terms, transaction& outputs, bool is_trial) : terms_(std::move(terms)) {
        if (is_trial) return;
        write_context const run{outputs, true};
        if (auto const& sink = terms_->rejects) rejects_ = sink->open(run);
        if (auto const& where = terms_->options.originals) originals_ = where->write(run);
        if (rejects_) rejects_->begin(schema_of<reject>());
        pending_.rows.reset(reject::width);
    }

    tolerance const* terms() const { return terms_.get(); }
    std::uint64_t bad_rows() const { return bad_rows_; }
    bool needs_details() const { return rejects_ || originals_ || terms_->options.max_rows; }

    /// Writes the rejects of earlier runs again, before any of this one's.
    void keep_old(transaction& outputs) {
        if (!rejects_ || !terms_->open_old || std::exchange(keeps_old_, true)) return;
        auto const old = terms_->open_old({schema_of<reject>(), std::size_t{1} << 17, {}, outputs});
        morsel piece;
        for (std::uint64_t number = 0; old != nullptr; ++number) {
            piece.reset(number, {}, false);
            if (!old->claim(piece)) break;
            old->scan(piece);
            old->confirm(piece);
            old->decode(piece);
            if (piece.halt) std::rethrow_exception(piece.halt->problem);
            if (!piece.unsorted.empty())
                fail(cause::data, "the rejects of earlier runs cannot be kept: {}",
                     describe_failures({&piece.unsorted[0].what, 1}));
            for (cell const& each : piece.rows.cells) pending_.rows.cells.push_back(keep_cell(each, pending_.memory));
            pending_.rows.records.append(piece.rows.records.data(), piece.rows.size());
            flush();
        }
    }

    /// Counts a bad row. False if it is one more than the budget allows.
    bool count_row() { return ++bad_rows_ <= terms_->options.max_rows.value_or(UINT64_MAX); }

    void check_share(std::uint64_t read) const {
        auto const share = terms_->options.max_share;
        if (share && bad_rows_ > 0 && static_cast<double>(bad_rows_) / static_cast<double>(read) > *share)
            fail(cause::data, "{} of {} rows are bad, more than the .max_share of {}", bad_rows_, read, *share);
    }

    void add(incident const& event, std::string_view stage, location const& where, morsel const& piece) {
        if (originals_ && event.record != no_record) add_original(event.record, where, piece);
        if (!rejects_) return;
        std::string_view record = where.original.empty() ? event.row : where.original;
        if (record.ends_with('\n')) record.remove_suffix(1);
        if (record.ends_with('\r')) record.remove_suffix(1);
        borrowed<reject> const made(readable(where.source), where.line > 0 ? std::optional(where.line) : std::nullopt,
                                    readable(stage), event.what.column, event.what.rule, readable(event.what.value),
                                    readable(event.what.message), readable(record));
        store_element<reject>(made, pending_.rows.add(), pending_.memory);
    }

    /// Writes what was added since the last call.
    void flush() {
        if (!original_bytes_.empty()) originals_->write(original_bytes_);
        original_bytes_.clear();
        last_piece_ = nullptr;
        if (pending_.rows.empty()) return;
        rejects_->encode(pending_);
        if (!pending_.failed()) rejects_->append(pending_);
        if (pending_.halt) std::rethrow_exception(pending_.halt->problem);
        pending_.reset(pending_.number + 1, {}, false);
        pending_.rows.reset(reject::width);
    }

    void finish() {
        flush();
        if (rejects_) rejects_->finish();
        if (!originals_) return;
        originals_->write(after_);
        originals_->finish();
    }

private:
    /// A bad record may be bad UTF-8, and must still reach every sink.
    std::string_view readable(std::string_view text) {
        return find_invalid_utf8(text) == nowhere ? text : pending_.memory.copy(mended_utf8(text));
    }

    void add_original(std::uint32_t record, location const& where, morsel const& piece) {
        if (std::exchange(last_piece_, &piece) == &piece && last_record_ == record) return;
        last_record_ = record;
        auto const frame = piece.origin != nullptr ? piece.origin->frame() : std::nullopt;
        if (!frame) return;
        if (!before_) original_bytes_ += before_.emplace(frame->before);
        else if (trimmed(*before_) == trimmed(frame->before)) original_bytes_ += frame->between;
        else
            fail(cause::data,
                 "{}: its header differs from an earlier input's, so .originals cannot hold the bad records of both",
                 where.source);
        original_bytes_ += where.original;
        after_ = frame->after;
    }

    std::shared_ptr<tolerance const> terms_;
    std::uint64_t bad_rows_ = 0;
    bool keeps_old_ = false;
    std::unique_ptr<writer> rejects_;
    morsel pending_;
    std::shared_ptr<byte_writer> originals_;
    std::string original_bytes_;
    std::optional<std::string> before_;
    std::string after_;
    morsel const* last_piece_ = nullptr;
    std::uint32_t last_record_ = 0;
};

} // namespace penstock::detail
