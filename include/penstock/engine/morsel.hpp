#pragma once

#include <penstock/engine/batch.hpp>
#include <penstock/schema/columns.hpp>
#include <penstock/value/arena.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {

/// Where a record stands in its input.
struct location {
    std::string_view source;
    std::int64_t line = 0;
    /// The record's own bytes with any line end, where the format has them.
    std::string_view original{};
    /// What messages show in place of "source:line", such as a cell's address or a path.
    std::string shown{};
};

/// What a source knows about the records of one morsel. Only the thread that has the morsel asks.
class origin {
public:
    /// What makes original records into an input that can be read again.
    struct framing {
        std::string_view before{}, between{}, after{};
    };

    virtual ~origin() = default;
    virtual location locate(std::uint32_t record) = 0;
    /// None if `locate` gives no original bytes; a reject then shows the row.
    virtual std::optional<framing> frame() const { return std::nullopt; }
};

/// One reason why a row is bad. The morsel copies the text.
struct failure {
    std::string_view column{};
    std::string_view rule{};
    std::string_view value{};
    std::string_view message{};
    bool is_warning = false; ///< It is counted, but the row stays.
};

namespace detail {

class memory_budget;
class text_pool;

/// What the bad-row policy of a stage needs from a morsel.
enum class on_bad_row : std::uint8_t { stop, count, describe };

struct incident {
    failure what;
    std::size_t stage;
    std::uint32_t record;
    bool opens_row;       ///< The row's first failure at this stage.
    std::string_view row; ///< The row as text, if the origin has no bytes for it.
};

/// Why nothing after a record counts: an error, or a stage that has had enough.
struct halt {
    std::uint32_t record;
    std::size_t stage;
    std::exception_ptr problem;
    bool needs_location;
};

/// The failures of one row as the message of an error.
inline std::string describe_failures(std::span<failure const> failures) {
    std::string text;
    for (failure const& each : failures) {
        if (each.is_warning) continue;
        add_to_list(text, each.column.empty() ? "" : fmt::format("column {}: ", excerpt(each.column)), "; ");
        text += each.message;
    }
    return text;
}

} // namespace detail

/// A numbered piece of the input on its way through a pipeline. One thread has it at a time, and it is reused.
class morsel {
public:
    std::uint64_t number = 0;
    std::size_t worker = 0; ///< The thread that has it now, from 0.
    bool last = false;      ///< No rows follow. Every run that does not fail has one such morsel.
    batch rows;
    batch spare; ///< For a step that builds new rows and swaps them in.
    arena memory;
    penstock::origin* origin = nullptr;
    /// The labels of the rows' group of run-time columns, if they have one.
    std::shared_ptr<column_labels const> labels;
    /// Where the source keeps the text of its dictionaries, if it has any.
    std::shared_ptr<detail::text_pool const> texts;
    /// The record that is being worked on. An exception from a step is located at it.
    std::uint32_t current = no_record;

    /// State that `owner` keeps with this morsel, from step to step and when the morsel is reused.
    template <class State>
    State& local(void const* owner) {
        for (auto const& [key, state] : locals_)
            if (key == owner) return *static_cast<State*>(state.get());
        return *static_cast<State*>(locals_.emplace_back(owner, std::make_shared<State>()).second.get());
    }

    /// Whether a failure's value and message will be looked at. If not, they may be left empty.
    bool wants_details() const { return policy() != detail::on_bad_row::count || incidents.empty(); }
    /// Whether `reject` needs the row as text.
    bool wants_row_text() const {
        return policy() == detail::on_bad_row::describe && (origin == nullptr || !origin->frame());
    }

    /// Reports all failures of one row at the current stage; the caller drops the row unless all are warnings.
    /// False if the policy stops the run here.
    bool reject(std::uint32_t record, std::span<failure const> failures, std::string_view row_text = {}) {
        bool const is_bad = std::ranges::any_of(failures, [](failure const& each) { return !each.is_warning; });
        if (is_bad && policy() == detail::on_bad_row::stop) {
            fail_at(record, std::make_exception_ptr(error(cause::data, detail::describe_failures(failures))));
            return false;
        }
        bool opens_row = true;
        row_text = memory.copy(row_text);
        for (failure const& each : failures) {
            failure const kept{memory.copy(each.column), memory.copy(each.rule), memory.keep(each.value),
                               memory.copy(each.message), each.is_warning};
            incidents.push_back({kept, stage, record, !each.is_warning && std::exchange(opens_row, false), row_text});
        }
        return true;
    }

    /// For a source, in any order: one failure of a record. The engine drops the record's row.
    void reject_record(std::uint32_t record, failure const& what, std::string_view row_text = {}) {
        unsorted.push_back(
            {{memory.copy(what.column), memory.copy(what.rule), memory.copy(what.value), memory.copy(what.message)},
             stage,
             record,
             false,
             memory.copy(row_text)});
    }

    /// Stops the run under every policy when it gets to `record`, with the record's location before the message.
    void fail_at(std::uint32_t record, std::exception_ptr problem) {
        halt_with({record, stage, std::move(problem), record != no_record});
    }
    /// The same for an error that says where it is. `record` may be one past the last.
    void fail_before(std::uint32_t record, error const& problem) {
        halt_with({record, stage, std::make_exception_ptr(problem), false});
    }
    /// Ends the input after `record`, without an error.
    void stop_after(std::uint32_t record) {
        halt_with({record, stage, nullptr, false});
        last = true;
    }
    bool failed() const { return halt && halt->problem; }

    /// For a source: counts a blank row or a title that stands before `record`.
    void skip_row(std::uint32_t record) { skipped.push_back(record); }

    /// Counts all rows as the output of the current stage.
    void count_rows() {
        counts[stage] += rows.size();
        if (!traces.empty()) traces[stage].append(rows.records.data(), rows.size());
    }

    // The rest is the engine's bookkeeping.
    std::size_t stage = 0;
    detail::memory_budget* budget = nullptr; ///< Null outside a run.
    std::span<detail::on_bad_row const> policies;
    std::size_t records = 0;
    std::vector<std::uint64_t> counts;
    /// For each stage the records of the rows that it gave, if a later stage may make some of them not count.
    std::vector<buffer<std::uint32_t>> traces;
    buffer<std::uint32_t> skipped;
    std::vector<detail::incident> incidents;
    std::vector<detail::incident> unsorted;
    std::optional<detail::halt> halt;

    void reset(std::uint64_t new_number, std::span<detail::on_bad_row const> stage_policies, bool traced) {
        number = new_number;
        policies = stage_policies;
        last = false;
        origin = nullptr;
        records = 0;
        rows.reset(0);
        memory.clear();
        labels.reset();
        texts.reset();
        counts.assign(policies.size(), 0);
        traces.resize(traced ? policies.size() : 0);
        for (auto& trace : traces) trace.clear();
        skipped.clear();
        incidents.clear();
        unsorted.clear();
        halt.reset();
    }

private:
    detail::on_bad_row policy() const { return stage < policies.size() ? policies[stage] : detail::on_bad_row::stop; }

    // A later stage sees only the rows before an earlier halt, so its own comes first in input order.
    void halt_with(detail::halt next) {
        if (halt && halt->problem && halt->stage == next.stage && halt->record <= next.record) return;
        if (halt) next.record = std::min(next.record, halt->record);
        halt = std::move(next);
    }

    std::vector<std::pair<void const*, std::shared_ptr<void>>> locals_;
};

} // namespace penstock
