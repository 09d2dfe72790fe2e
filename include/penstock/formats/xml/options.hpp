#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/conversion_options.hpp>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

struct xml_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{};
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::string encoding{};    ///< An iconv name. Reading needs none for UTF-8, UTF-16 or a declared ISO-8859-1.
    std::string file_column{}; ///< A declared column that gets each row's file name.
    std::string line_column{}; ///< A declared column that gets the line on which each record starts.
    std::size_t max_columns = detail::default_sampled_columns; ///< Of `untyped`.
    std::size_t max_depth = 256;
    std::size_t max_names = 100'000; ///< Different paths to elements and attributes in one input.
    std::size_t max_record_size = detail::default_record_limit;
    std::map<std::string, std::string> namespaces{}; ///< The URI for each prefix in column names and `.records`.
    std::vector<std::string> null_tokens{};          ///< More spellings of null, for text too.
    /// The element that is a row: "entry", "feed/entry", or from the root "/feed/entry". If empty, the root's
    /// children are read, and "rows/row" is written.
    std::string records{};
    /// The records that start within this many bytes give `untyped` its columns, and settle names and spellings.
    std::size_t sample_size = detail::default_sample_size;
    std::string timezone{};
    bool trim = true; ///< Drops white space around an element's text, except under xml:space="preserve".
};

} // namespace penstock
