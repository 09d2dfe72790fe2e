#pragma once

#include "support/test.hpp"

#include <penstock/json.hpp>

#include <string>
#include <utility>

namespace test {

/// The pipeline that reads `text` as the file `name`, in the format that its extension says.
template <class Row>
ps::pipeline<Row> from_json(string const& name, string text, ps::json_options options = {}) {
    ps::place const where = ps::from_memory(std::move(text), name);
    if (name.ends_with('l')) return ps::extract<Row>(ps::jsonl(where, std::move(options)));
    return ps::extract<Row>(ps::json(where, std::move(options)));
}

template <class Rows>
string to_jsonl(Rows const& rows, ps::run_options const& options = {}) {
    string text;
    (rows | ps::write(ps::jsonl(ps::to_memory(text)))).run(options);
    return text;
}

/// The rows as JSON Lines, or the error. It must be the same under every schedule.
template <class Row>
string outcome(string const& name, string const& text, ps::json_options const& options = {},
               ps::bad_row_policy const& bad_rows = {}) {
    std::set<string> all;
    for (ps::run_options const& schedule : schedules(bad_rows)) {
        try {
            all.insert(to_jsonl(from_json<Row>(name, text, options), schedule));
        } catch (ps::error const& problem) {
            all.insert(problem.what());
        }
    }
    return fmt::format("{}", fmt::join(all, "\nbut under another schedule: "));
}

/// Holds no text back, so that even a small input is cut into many morsels.
inline ps::json_options unsampled(string records = {}) { return {.records = std::move(records), .sample_size = 0}; }

} // namespace test
