#pragma once

#include <penstock/value/cell.hpp>

#include <string>
#include <string_view>

namespace penstock::detail {

/// A cell as a text format would write it, not quoted.
template <class = void>
std::string text_of(cell const& value, column const& type = {}, std::string_view null = {});

/// A row as a JSON object.
template <class = void>
std::string text_of_row(cell const* cells, schema const& columns);

} // namespace penstock::detail
