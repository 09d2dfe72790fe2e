#pragma once

#include <penstock/job/escaping.hpp>
#include <penstock/job/watching/outcome.hpp>
#include <penstock/value/ascii.hpp>

#include <fmt/ranges.h>

#include <string>

namespace penstock {
namespace detail {

inline std::string stage_json(stage_count const& counts, stage_state const& state) {
    std::string rules;
    for (rule_count const& each : counts.rules)
        add_to_list(rules, fmt::format(R"({{"rule": {}, "column": {}, "warning": {}, "count": {}}})",
                                       json_string(each.rule), json_string(each.column), each.is_warning, each.count));
    return fmt::format(R"({{"name": {}, "role": "{}", "inputs": [{}], "in": {}, "out": {}, "bad": {}, )"
                       R"("dropped": {}, "added": {}, "seconds": {}, "rules": [{}]}})",
                       json_string(trimmed(counts.name)), role_name(state.role), fmt::join(state.inputs, ", "),
                       counts.in, counts.out, counts.bad, counts.dropped(), counts.added(),
                       state.seconds ? fmt::format("{:.6f}", *state.seconds) : "null", rules);
}

} // namespace detail

/// The counts of a run as one JSON object, with a line for each stage.
inline std::string summary_json(run_state const& run, run_outcome const& outcome = {}) {
    summary const& counts = run.counts;
    std::string stages;
    for (std::size_t i = 0; i < counts.stages.size(); ++i)
        detail::add_to_list(stages, "\n    " + detail::stage_json(counts.stages[i], run.stages.at(i)), ",");
    return fmt::format(R"({{
  "version": 1,
  "title": {},
  "succeeded": {},
  "error": {},
  "seconds": {:.6f},
  "read": {},
  "written": {},
  "bad": {},
  "warnings": {},
  "skipped": {},
  "stages": [{}
  ]
}}
)",
                       detail::json_string(outcome.title), !outcome.error,
                       outcome.error ? detail::json_string(*outcome.error) : "null", outcome.seconds, counts.read,
                       counts.written, counts.bad, counts.warnings, counts.skipped, stages);
}

} // namespace penstock
