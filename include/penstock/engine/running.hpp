#pragma once

#include <penstock/engine/run.hpp>
#include <penstock/engine/scheduler.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

// The two ways to run a plan: to its end, or as its rows are asked for.
namespace penstock::detail {

template <class>
summary run_plan(plan const& whole, run_options const& options) {
    run_context run(options);
    try {
        stream flow;
        build_run(whole, flow, run);
        scheduler(flow, run, false).next();
        run.commit();
    } catch (...) {
        run.abandon();
    }
    return run.books.counts();
}

class scheduled_rows final : public row_cursor {
public:
    scheduled_rows(plan whole, run_options const& options) : plan_(std::move(whole)), run_(options) {
        build_run(plan_, flow_, run_);
        must_end_ = flow_.must_drain || run_.books.has_sinks();
    }
    scheduled_rows(scheduled_rows const&) = delete;
    scheduled_rows& operator=(scheduled_rows const&) = delete;
    ~scheduled_rows() override {
        scheduler_.reset();
        try {
            if (!ended_) static_cast<void>(run_.books.keep_rejects());
        } catch (...) { // NOLINT(bugprone-empty-catch): a loop that was left early has nobody to tell
        }
    }

    bool must_end() const override { return must_end_; }

    summary counts() const override {
        summary made = run_.books.counts();
        made.written += given_ + index_;
        return made;
    }

private:
    cell const* fetch() override {
        given_ += std::exchange(index_, 0);
        size_ = 0;
        if (ended_) return nullptr;
        try {
            if (!scheduler_) scheduler_.emplace(flow_, run_, true);
            while (morsel const* const piece = scheduler_->next()) {
                cells_ = piece->rows.cells.data();
                width_ = piece->rows.width;
                size_ = piece->rows.size();
                if (size_ != 0) return cells_;
            }
            ended_ = true;
            run_.commit();
            return nullptr;
        } catch (...) {
            ended_ = true;
            run_.abandon();
        }
    }

    plan plan_;
    run_context run_;
    stream flow_;
    std::optional<scheduler> scheduler_;
    std::uint64_t given_ = 0;
    bool must_end_ = false;
    bool ended_ = false;
};

template <class>
std::unique_ptr<row_cursor> open_rows(plan whole, run_options const& options) {
    return std::make_unique<scheduled_rows>(std::move(whole), options);
}

} // namespace penstock::detail
