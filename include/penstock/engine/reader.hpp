#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/io/byte_stream.hpp>
#include <penstock/io/transaction.hpp>

#include <algorithm>
#include <concepts>
#include <memory>
#include <string>

namespace penstock {

/// What a source needs to know about the run that opens it. A copy stays good for the whole run.
struct read_context {
    /// The declared columns, in the order in which rows hold them.
    schema const& columns;
    std::size_t morsel_size;
    cancellation stop;
    transaction& outputs;

    /// If so, the source picks the columns, and sets `morsel::labels` to them before the rows are decoded.
    bool is_untyped() const { return columns.size() == 1 && columns[0].type == kind::group; }
};

/// A source during one run. Each morsel goes through the four calls in turn, and ends with one row in
/// `morsel::rows` for each of its records, bad ones included.
class reader {
public:
    virtual ~reader() = default;
    /// Takes the next piece of the input, or returns false at its end. One morsel at a time, in order.
    virtual bool claim(morsel& piece) = 0;
    /// Work that may rest on a guess about earlier morsels. Any number at once.
    virtual void scan(morsel& /*piece*/) {}
    /// Checks the guess against the previous morsel. One at a time, in order.
    virtual void confirm(morsel& /*piece*/) {}
    /// Makes the rows. Any number at once.
    virtual void decode(morsel& /*piece*/) {}
    /// Checks what only the whole input can show. It is not called if the run fails or a stage stops it early.
    virtual void finish() {}
};

/// A description of where rows come from. It may also have `bad_rows()`, which gives an optional policy of its own,
/// and `announce(transaction&)`, which is called before any source of the run is opened or any sink begins.
template <class T>
concept source = requires(T const& description, read_context const& run) {
    { description.describe() } -> std::convertible_to<std::string>;
    { description.open(run) } -> std::convertible_to<std::unique_ptr<reader>>;
};

namespace detail {

/// How many rows of `width` cells make a morsel, for a source that has no bytes to count.
inline std::size_t rows_per_morsel(std::size_t morsel_size, std::size_t width) {
    return std::max<std::size_t>(1, morsel_size / (sizeof(cell) * (width + 1)));
}

} // namespace detail
} // namespace penstock
