#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/conversion_options.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

struct lines_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{};
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    std::string encoding{};    ///< An iconv name, if it is not UTF-8.
    std::string file_column{}; ///< A declared column that gets each row's file name.
    std::string line_column{}; ///< A declared column that gets each row's line number.
    std::size_t max_record_size = detail::default_record_limit;
    std::vector<std::string> null_tokens{}; ///< More spellings of null, for text too.
    /// A Perl-style regular expression for a whole line. Its named groups are the columns; if it has none, its
    /// groups are the columns in order.
    std::string pattern = "(.*)";
    bool require_last_line_end = false; ///< Refuses an input that may have been cut in its last line.
    std::string timezone{};
};

} // namespace penstock
