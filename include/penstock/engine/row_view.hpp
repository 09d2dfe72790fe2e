#pragma once

#include <penstock/engine/scheduler.hpp>
#include <penstock/schema/element.hpp>

#include <range/v3/range/concepts.hpp>

#include <cstddef>
#include <iterator>
#include <list>
#include <memory>
#include <optional>
#include <ranges>

// The range face: a run that goes on as its rows are asked for.
namespace penstock {
namespace detail {

class row_cursor {
public:
    row_cursor(plan whole, run_options const& options) : plan_(std::move(whole)), run_(options) {
        build_run(plan_, flow_, run_);
        must_end_ = flow_.must_drain || run_.books.has_sinks();
    }
    row_cursor(row_cursor const&) = delete;
    row_cursor& operator=(row_cursor const&) = delete;
    ~row_cursor() {
        scheduler_.reset();
        try {
            if (!ended_) static_cast<void>(run_.books.keep_rejects());
        } catch (...) { // NOLINT(bugprone-empty-catch): a loop that was left early has nobody to tell
        }
    }

    /// The current row; null at the end. It does no work until it is called, so a later row's error waits.
    cell const* row() { return has_row_at_hand() ? row_at_hand() : fetch(); }
    [[gnu::always_inline]] bool has_row_at_hand() const { return index_ < size_; }
    [[gnu::always_inline]] cell const* row_at_hand() const { return cells_ + index_ * width_; }

    /// Passes over a row that is at hand.
    void advance() { ++index_; }

    /// Whether a stage checks the whole table, or a branch has an output to commit.
    bool must_end() const { return must_end_; }

    summary counts() const {
        summary made = run_.books.counts();
        made.written += given_ + index_;
        return made;
    }

private:
    [[gnu::noinline]] cell const* fetch() {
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
    cell const* cells_ = nullptr; ///< Of the latest morsel.
    std::size_t width_ = 0;
    std::size_t size_ = 0;
    std::size_t index_ = 0;
    std::uint64_t given_ = 0;
    bool must_end_ = false;
    bool ended_ = false;
};

struct view_base : ranges::view_base, std::ranges::view_base {};

/// The counts of a view's latest run: live while an iterator keeps it going, and final afterwards.
struct latest_run {
    std::weak_ptr<row_cursor> running;
    summary ended;
};

} // namespace detail

/// Walks the rows of one run, which ends when the last copy of the iterator goes.
template <class T>
class row_iterator {
public:
    using value_type = T;
    using reference = T const&;
    using pointer = T const*;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::input_iterator_tag;

    row_iterator() = default;
    row_iterator(detail::plan whole, run_options const& options, std::shared_ptr<detail::latest_run> const& report = {})
        : state_(std::make_shared<state>(std::move(whole), options, report)) {
        if (report) report->running = std::shared_ptr<detail::row_cursor>(state_, &state_->cursor);
    }

    /// The row owns its text, and is overwritten by the next.
    T const& operator*() const {
        if (at_end()) detail::fail(cause::usage, "the pipeline has no more rows");
        if (!state_->cursor.has_row_at_hand()) return state_->held.front();
        if (!state_->loaded) detail::refill(state_->value, detail::load_element<T>(state_->cursor.row_at_hand()));
        state_->loaded = true;
        return *state_->value; // NOLINT(bugprone-unchecked-optional-access)
    }
    T const* operator->() const { return std::addressof(**this); }

    row_iterator& operator++() {
        if (at_end()) return *this;
        if (state_->cursor.has_row_at_hand()) state_->cursor.advance();
        else state_->held.pop_front();
        state_->loaded = false;
        return *this;
    }

    /// The result holds a copy of the row, so that `*it++` works.
    auto operator++(int) {
        struct previous {
            T value;
            T const& operator*() const { return value; }
        } old{**this};
        ++*this;
        return old;
    }

    /// A default-made iterator is the end.
    friend bool operator==(row_iterator const& a, row_iterator const& b) {
        return a.state_ == b.state_ || (a.at_end() && b.at_end());
    }

private:
    struct state {
        detail::row_cursor cursor;
        std::shared_ptr<detail::latest_run> report;
        std::optional<T> value;
        bool loaded = false;
        std::list<T> held;

        state(detail::plan whole, run_options const& options, std::shared_ptr<detail::latest_run> to)
            : cursor(std::move(whole), options), report(std::move(to)) {}
        state(state const&) = delete;
        state& operator=(state const&) = delete;
        ~state() {
            if (report) report->ended = cursor.counts();
        }
    };

    [[gnu::always_inline]] bool at_end() const { return !state_ || (!state_->cursor.has_row_at_hand() && !find_row()); }

    [[gnu::noinline]] bool find_row() const {
        // Whoever takes the rows may stop early, so such a run has to succeed before they get the first.
        if (state_->cursor.must_end()) {
            std::list<T> all;
            for (; state_->cursor.row() != nullptr; state_->cursor.advance())
                all.push_back(detail::codec<T>::own(detail::load_element<T>(state_->cursor.row())));
            state_->held.splice(state_->held.end(), all);
        }
        return !state_->held.empty() || state_->cursor.row() != nullptr;
    }

    std::shared_ptr<state> state_;
};

/// A pipeline's rows under given options. Each `begin` starts a run.
template <class T>
class [[nodiscard]] row_view : public detail::view_base {
public:
    row_view() = default;
    row_view(detail::plan whole, run_options options) : plan_(std::move(whole)), options_(std::move(options)) {}

    row_iterator<T> begin() const { return {plan_, options_, latest_}; }
    row_iterator<T> end() const { return {}; }

    /// The counts of the latest run of this view or a copy of it. After a loop that was left early, they may
    /// include rows that were read ahead.
    penstock::summary summary() const {
        auto const running = latest_->running.lock();
        return running ? running->counts() : latest_->ended;
    }

private:
    detail::plan plan_;
    run_options options_;
    std::shared_ptr<detail::latest_run> latest_ = std::make_shared<detail::latest_run>();
};

} // namespace penstock
