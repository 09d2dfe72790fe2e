#pragma once

// Drives a reader on one thread without the scheduler, which keeps the targets quick to build and to run.

#include "check.hpp"

#include <penstock/penstock.hpp>

namespace fuzz {

using namespace penstock;

/// Bytes that come a few at a time and have no known size, as from a pipe.
class trickle final : public place_kind {
public:
    trickle(std::string_view bytes, std::size_t step) : bytes_(bytes), step_(step) {}

    std::string name() const override { return "memory"; }
    input_series read(cancellation const&) const override {
        return [this, done = false]() mutable -> std::optional<input> {
            if (std::exchange(done, true)) return std::nullopt;
            return input{name(), std::make_unique<stream>(bytes_, step_)};
        };
    }

private:
    struct stream final : byte_reader {
        std::string_view rest;
        std::size_t step;

        stream(std::string_view bytes, std::size_t size) : rest(bytes), step(size) {}
        std::size_t read(char* into, std::size_t most) override {
            std::size_t const count = rest.copy(into, std::min(most, step));
            rest.remove_prefix(count);
            return count;
        }
    };

    std::string_view bytes_;
    std::size_t step_;
};

/// All that a run would show of an input.
struct outcome {
    std::string rows;
    std::string rejects;
    std::size_t records = 0;
    std::size_t skipped = 0;
    std::string problem;

    std::string text() const {
        return rows + rejects + (problem.empty() ? fmt::format("{} skipped", skipped) : problem);
    }
};

inline schema const any_table = {{.name = "*", .type = kind::group}};
inline constexpr std::size_t one_morsel = std::size_t{1} << 14;

inline void record_morsel(morsel& piece, schema const& columns, outcome& seen) {
    std::uint32_t const end = piece.halt ? piece.halt->record : no_record;
    seen.records += std::min<std::size_t>(piece.rows.size(), end);
    seen.skipped += std::ranges::count_if(piece.skipped, [&](std::uint32_t record) { return record <= end; });
    detail::drop_rejected(piece);
    for (std::size_t row = 0; row < piece.rows.size(); ++row) {
        std::string const text = detail::text_of_row(piece.rows[row], columns);
        require(detail::find_invalid_utf8(text) == detail::nowhere, "rows are UTF-8", text);
        seen.rows += fmt::format("{} {}\n", piece.origin->locate(piece.rows.records[row]).line, text);
    }
    for (detail::incident const& each : piece.incidents)
        seen.rejects += fmt::format("{} {}\n", piece.origin->locate(each.record).line, each.what.message);
}

/// `then(piece, columns)` gets each morsel with its good rows.
template <class Reader, class Options>
outcome read(place const& where, Options const& options, schema const& columns, std::size_t morsel_size,
             std::function<void(morsel&, schema const&)> const& then = {}) {
    static constexpr detail::on_bad_row policies[] = {detail::on_bad_row::describe};
    outcome seen;
    transaction outputs;
    morsel piece;
    try {
        Reader source(where, options, read_context{columns, morsel_size, {}, outputs});
        for (std::uint64_t number = 0; piece.reset(number, policies, false), source.claim(piece); ++number) {
            source.scan(piece);
            source.confirm(piece);
            source.decode(piece);
            schema const& found = piece.labels ? *piece.labels : columns;
            record_morsel(piece, found, seen);
            if (piece.halt) std::rethrow_exception(piece.halt->problem);
            if (then) then(piece, found);
        }
        source.finish();
    } catch (error const& problem) {
        seen.problem = problem.what();
    }
    return seen;
}

} // namespace fuzz
