#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/io/line_cutter.hpp>
#include <penstock/value/conversion_options.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace penstock {

struct json_options {
    std::optional<bad_row_policy> bad_rows{}; ///< Overrides the run's policy for this source.
    penstock::clock_change clock_change = penstock::clock_change::refuse;
    std::vector<column_options> columns{}; ///< A nested column goes by its dotted name, such as "items.price".
    std::string date_format{};
    penstock::date_order date_order = penstock::date_order::infer;
    char decimal_mark = 0;     ///< Of numbers inside strings.
    std::string encoding{};    ///< An iconv name, if it is not UTF-8.
    std::string file_column{}; ///< A declared column that gets each row's file name.
    std::string line_column{}; ///< A declared column that gets the line on which each record starts.
    std::size_t max_columns = detail::default_sampled_columns; ///< Of `untyped`.
    std::size_t max_depth = 256;                               ///< Of nested arrays and objects; at most 1024.
    std::size_t max_record_size = detail::default_record_limit;
    std::vector<std::string> null_tokens{}; ///< Strings that are read as null.
    std::string records{};                  ///< The dotted path of the records in a document; empty for the top.
    bool require_last_line_end = false;     ///< Refuses JSON Lines that may have been cut after a record.
    /// The records that start within this many bytes give `untyped` its columns, and settle spellings in strings.
    std::size_t sample_size = detail::default_sample_size;
    std::string timezone{};
};

namespace detail {

inline void refuse_records_path(json_options const& options) {
    if (!options.records.empty()) fail(cause::usage, "JSON Lines has no .records; for one document, use ps::json");
}

/// The text of a document before and after the records that it holds at `path`.
struct json_frame {
    std::string before;
    std::string after = "\n]";

    explicit json_frame(std::string_view path) {
        buffer<char> text;
        for (std::size_t at = 0, dot = 0; !path.empty() && dot != nowhere; at = dot + 1) {
            dot = path.find('.', at);
            text.push_back('{');
            append_json_string(text, path.substr(at, dot - at));
            text.push_back(':');
            after += '}';
        }
        text.append("[\n");
        before = text.text();
        after += '\n';
    }
};

} // namespace detail
} // namespace penstock
