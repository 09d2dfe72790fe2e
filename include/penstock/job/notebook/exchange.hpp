#pragma once

#include <string_view>

namespace penstock::detail {

/// Ends the name of a file of `saved_rows` that a pipeline and a notebook exchange. They keep every type.
inline constexpr std::string_view exchange_extension = ".penstock-rows";

} // namespace penstock::detail
