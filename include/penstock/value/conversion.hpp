#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/conversion_options.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace penstock {

/// The outcome of a conversion.
enum class verdict : std::uint8_t {
    good,
    bad,           ///< The cell makes a bad row.
    contradiction, ///< The cell shows that earlier ones may have been misread, so the run must stop.
};

namespace detail {

/// Converts a cell of the column `from`, as a source would. If the verdict is not good, `why` says why.
using cell_conversion = std::function<verdict(cell in, column const& from, cell& out, arena& memory, std::string& why)>;

template <class = void>
cell_conversion conversion_to(column const& type, conversion_options const& options);

} // namespace detail
} // namespace penstock
