#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/io/byte_stream.hpp>
#include <penstock/value/conversion_options.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

struct csv_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    bool bom = false;                         ///< Writes a byte order mark. One that is read is always dropped.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{};
    char comment = 0;  ///< A record that starts with this is a comment up to its line end.
    bool crlf = false; ///< Writes CRLF in place of LF.
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;
    char delimiter = 0;          ///< If 0: found when reading; a comma, or for ".tsv" a tab, when writing.
    std::string encoding{};      ///< An iconv name, if it is not UTF-8.
    std::string file_column{};   ///< A declared column that gets each row's file name.
    std::size_t footer_rows = 0; ///< Rows at the end of each input that are not data.
    /// Writes ' before text that a spreadsheet would take for a formula. By default only in rejects and mail.
    std::optional<bool> for_spreadsheet{};
    bool header = true;                ///< If false, columns go by position.
    std::string line_column{};         ///< A declared column that gets each row's line number.
    std::size_t max_columns = 100'000; ///< Fields in the header, or without one in the first record.
    std::size_t max_record_size = detail::default_record_limit;
    std::vector<std::string> null_tokens{}; ///< More spellings of null, for text too. The first is written for null.
    char quote = '"';                       ///< 0 for none.
    bool require_last_line_end = false;     ///< Refuses an input that may have been cut in its last field.
    std::string timezone{};
    bool trim = true; ///< Drops spaces and tabs around fields, outside quotes.
};

namespace detail {

/// The characters that give a CSV file its structure. A byte that UTF-8 never has stands for none.
struct csv_dialect {
    static constexpr char none = '\xFF';
    char delimiter;
    char quote;
    char comment;
    bool trim;

    bool operator==(csv_dialect const&) const = default;

    csv_dialect(csv_options const& options, char chosen_delimiter)
        : delimiter(chosen_delimiter), quote(options.quote != 0 ? options.quote : none),
          comment(options.comment != 0 ? options.comment : none), trim(options.trim) {
        for (char const c : {delimiter, options.quote, options.comment})
            if (c == '\n' || c == '\r' || (c & 0x80) != 0)
                fail(cause::usage, "the delimiter, quote and comment mark are ASCII, and no line end");
        if (delimiter == quote || delimiter == comment || (quote == comment && quote != none))
            fail(cause::usage, "the delimiter, quote and comment mark must differ");
    }
};

} // namespace detail
} // namespace penstock
