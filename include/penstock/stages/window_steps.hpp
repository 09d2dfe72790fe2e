#pragma once

#include <penstock/engine/held_rows.hpp>
#include <penstock/engine/picking.hpp>
#include <penstock/stages/window.hpp>
#include <penstock/value/key_table.hpp>

#include <cstdint>
#include <memory>
#include <vector>

// A window's steps. Each function is an ordered step of its own, so several of them run side by side.
namespace penstock::detail {

/// A window during one run.
class window_run {
public:
    explicit window_run(window_terms const& terms) : terms_(terms) {
        for (window_column const& each : terms.columns) functions_.push_back(each.start());
    }

    /// Packs the keys and makes room for the new columns.
    void prepare(morsel& piece) const {
        batch& rows = piece.rows;
        if (!terms_.keys.empty())
            piece.local<keyed_rows>(this).keys.assign(rows.cells.data(), rows.width, rows.size(), terms_.keys);
        rows.is_as_read = false;
        if (rows.width < terms_.width) append_cells(piece, terms_.width - rows.width);
    }

    void number_keys(morsel& piece) {
        auto& own = piece.local<keyed_rows>(this);
        own.numbers.resize(piece.rows.size());
        keys_.add_all(own.keys.keys().first(piece.rows.size()), [&](std::size_t row, char* entry, bool is_new) {
            if (is_new) store_word(entry, static_cast<std::uint32_t>(keys_.size() - 1));
            own.numbers[row] = load_word<std::uint32_t>(entry);
        });
    }

    void apply(std::size_t column, morsel& piece) {
        auto const& numbers = piece.local<keyed_rows>(this).numbers;
        window_column const& about = terms_.columns[column];
        window_function& function = *functions_[column];
        bool const keyed = !terms_.keys.empty();
        std::size_t row = 0;
        try {
            for (; row < piece.rows.size(); ++row)
                piece.rows[row][about.output] = function.next(piece.rows[row], keyed ? numbers[row] : 0, piece.memory);
        } catch (std::exception const& problem) {
            piece.fail_at(
                piece.rows.records[row],
                std::make_exception_ptr(error(cause::data, fmt::format("{}: {}", about.description, problem.what()))));
            piece.rows.resize(row);
        }
    }

    /// Fills in what looks ahead, as the rows pass for the second time.
    void settle(morsel& piece) {
        for (std::size_t row = 0; row < piece.rows.size(); ++row, ++settled_)
            for (std::size_t i = 0; i < functions_.size(); ++i)
                if (terms_.columns[i].looks_ahead)
                    piece.rows[row][terms_.columns[i].output] = functions_[i]->settled(settled_);
    }

private:
    struct keyed_rows {
        key_batch keys;
        buffer<std::uint32_t> numbers;
    };

    window_terms const& terms_;
    key_table keys_{sizeof(std::uint32_t)};
    std::vector<std::unique_ptr<window_function>> functions_;
    std::size_t settled_ = 0;
};

template <class>
plan window_plan(window_terms const& terms) {
    return plan(terms.name, terms.looks_ahead() ? "merging" : "ordered", [terms](stream& flow, run_context& run) {
        auto const state = std::make_shared<window_run>(terms);
        flow.add_stage(run, terms.name);
        flow.add_step(step_mode::parallel, [state](morsel& piece) { state->prepare(piece); });
        if (!terms.keys.empty())
            flow.add_step(step_mode::ordered, [state](morsel& piece) { state->number_keys(piece); });
        for (std::size_t i = 0; i < terms.columns.size(); ++i)
            flow.add_step(step_mode::ordered, [state, i](morsel& piece) { state->apply(i, piece); });
        if (!terms.looks_ahead()) return flow.add_step(step_mode::parallel, [](morsel& piece) { piece.count_rows(); });

        hold_until_end(flow, run);
        flow.add_step(step_mode::ordered, [state](morsel& piece) { state->settle(piece); });
    });
}

} // namespace penstock::detail
