#pragma once

#include <penstock/value/error.hpp>
#include <penstock/value/line_count.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

// What the readers of text formats share.
namespace penstock::detail {

/// How much of an input counts as its top, where its layout and spelling are settled.
inline constexpr std::size_t top_size = std::size_t{64} << 10;

/// A `.max_record_size` that keeps positions within a morsel in 32 bits.
constexpr std::size_t usable_record_limit(std::size_t wanted) { return std::min(wanted, std::size_t{1} << 29); }

/// The defaults for formats without a header, whose first records set the columns of `untyped`.
inline constexpr std::size_t default_sample_size = std::size_t{1} << 20;
inline constexpr std::size_t default_sampled_columns = 2048;

/// How many bytes of input make a morsel. A row has a cell for each of `width` columns, however few of them its record
/// fills, so a wide table gets less than `usual`: what makes 32 MiB of cells if all records are as short as can be.
constexpr std::size_t block_size_for(std::size_t usual, std::size_t width, std::size_t least_record_size) {
    constexpr std::size_t most_cells = std::size_t{2} << 20;
    return std::min(usual, (most_cells / std::max<std::size_t>(width, 1) + 1) * least_record_size);
}

inline error not_utf8(std::string_view name, std::size_t first_line, std::string_view text, std::size_t at) {
    std::size_t const line_start = text.find_last_of("\n\r", at) + 1;
    return {cause::data,
            fmt::format("{}:{}: byte {} of the line (0x{:02X}) is not UTF-8; name the file's encoding with .encoding",
                        name, first_line + count_lines(text.substr(0, at)), at - line_start + 1, text[at] & 0xFF)};
}

inline error record_too_large(std::string_view name, std::size_t line, std::size_t limit, bool in_quotes) {
    return {cause::data,
            fmt::format("{}:{}: {} the .max_record_size of {} bytes", name, line,
                        in_quotes ? "a quote in this record is not closed within" : "the record is larger than",
                        limit)};
}

inline error too_many_sampled_columns(std::string_view name, std::size_t limit) {
    return {cause::data,
            fmt::format("{}: the first records have more different names than the .max_columns of {}", name, limit)};
}

inline error no_last_line_end(std::string_view name, std::size_t line) {
    return {cause::data, fmt::format("{}:{}: the last line has no line end, so the input may be cut off", name, line)};
}

} // namespace penstock::detail
