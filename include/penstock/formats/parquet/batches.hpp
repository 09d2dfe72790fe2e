#pragma once

#include <penstock/formats/arrow/decoder.hpp>
#include <penstock/formats/parquet/file.hpp>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Shares the decoding of a file among the run's threads. Each column of each row group is read in order, and apart
/// from all others. A thread that needs a batch decodes whichever column is due first, and when the others have all
/// of its own batch in hand, goes on to the next few batches, so that nobody waits and little is held.
class parquet_batches {
    struct lane {
        parquet_file::cursor at;
        std::int64_t done = 0;
        bool is_busy = false;
        std::exception_ptr problem;
    };

public:
    struct batch {
        arrow_rows rows;
        std::size_t group;
        std::int64_t first;                       ///< In its group.
        std::shared_ptr<std::vector<lane>> lanes; ///< The group's, one for each wanted column.
        std::vector<std::exception_ptr> problems;
        std::size_t missing;
    };

    /// Of `fields`, it reads those that are not skipped.
    parquet_batches(parquet_file const& file, std::vector<arrow_type> const& fields)
        : file_(file), width_(fields.size()) {
        for (std::size_t i = 0; i < fields.size(); ++i)
            if (!fields[i].is_skipped) wanted_.push_back(i);
    }

    /// The next batch, which has its size but maybe no columns yet; null at the end. Up to `ahead` more may be decoded.
    std::shared_ptr<batch> next(std::size_t ahead) {
        std::scoped_lock const lock(mutex_);
        while (unclaimed_.size() <= ahead && plan_one()) {}
        if (unclaimed_.empty()) return nullptr;
        std::shared_ptr<batch> first = std::move(unclaimed_.front());
        unclaimed_.pop_front();
        return first;
    }

    /// Returns when the batch has all its columns, or throws for the first that cannot be read. Any thread may call.
    void complete(batch const& needed) {
        std::unique_lock lock(mutex_);
        while (needed.missing > 0)
            if (!decode_one(lock)) changed_.wait(lock);
        for (std::exception_ptr const& problem : needed.problems)
            if (problem) std::rethrow_exception(problem);
    }

private:
    bool plan_one() {
        for (; group_ < file_.groups().size() && planned_ == file_.groups()[group_]; ++group_) planned_ = 0;
        if (group_ == file_.groups().size()) return false;
        if (planned_ == 0) lanes_ = std::make_shared<std::vector<lane>>(wanted_.size());
        auto const made =
            std::make_shared<batch>(batch{arrow_rows(width_), group_, planned_, lanes_,
                                          std::vector<std::exception_ptr>(wanted_.size()), wanted_.size()});
        made->rows.size = std::min(file_.batch_rows(), file_.groups()[group_] - planned_);
        planned_ += made->rows.size;
        unclaimed_.push_back(made);
        if (made->missing > 0) unfinished_.push_back(made);
        return true;
    }

    bool decode_one(std::unique_lock<std::mutex>& lock) {
        for (std::shared_ptr<batch> const& each : unfinished_) {
            auto const due = std::ranges::find_if(
                *each->lanes, [&](lane const& column) { return !column.is_busy && column.done == each->first; });
            if (due == each->lanes->end()) continue;
            std::shared_ptr<batch> const held =
                each; // NOLINT(performance-unnecessary-copy-initialization): it is erased
            decode(*held, static_cast<std::size_t>(due - each->lanes->begin()), lock);
            if (--held->missing == 0) std::erase(unfinished_, held);
            changed_.notify_all();
            return true;
        }
        return false;
    }

    void decode(batch& into, std::size_t i, std::unique_lock<std::mutex>& lock) {
        lane& column = (*into.lanes)[i];
        std::int64_t const end = into.first + into.rows.size;
        column.is_busy = true;
        lock.unlock();
        try {
            if (!column.problem)
                file_.read(column.at, into.group, wanted_[i], into.rows.size, into.rows.fields[wanted_[i]]);
        } catch (...) {
            column.problem = std::current_exception();
        }
        if (end == file_.groups()[into.group]) column.at = {};
        lock.lock();
        column.is_busy = false;
        column.done = end;
        into.problems[i] = column.problem;
    }

    parquet_file const& file_;
    std::size_t width_;
    std::vector<std::size_t> wanted_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::shared_ptr<batch>> unclaimed_;
    std::deque<std::shared_ptr<batch>> unfinished_;
    std::shared_ptr<std::vector<lane>> lanes_;
    std::size_t group_ = 0;
    std::int64_t planned_ = 0; ///< Rows of that group.
};

} // namespace penstock::detail
