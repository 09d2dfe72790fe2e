#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/value/conversion_options.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

/// How the pages of a Parquet file are compressed.
enum class parquet_compression : std::uint8_t { none, snappy, gzip, zstd, lz4, brotli };

/// The options about spelling apply where the file has text and the row type has something else.
struct parquet_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{}; ///< A nested column goes by its dotted name, such as "items.price".
    parquet_compression compression = parquet_compression::snappy;
    std::optional<int> compression_level{}; ///< None for the codec's own.
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::string file_column{}; ///< A declared column that gets each row's file name.
    std::string line_column{}; ///< A declared column that gets each row's number in its file, from 1.
    std::vector<std::string> null_tokens{};
    std::size_t row_group_rows = 128 << 10; ///< The most that a written row group has.
    std::string timezone{};                 ///< Of timestamps without one that are declared as instants.
};

} // namespace penstock
