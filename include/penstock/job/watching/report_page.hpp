#pragma once

#include <penstock/job/watching/graph.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

inline constexpr std::string_view report_style = R"(
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --line: #d3d9e1; --paper: #fff; --box: #f5f7fa;
  --source: #e3effc; --sink: #e2f4e7; --bad: #b3261e; --good: #1a7336 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa5b4; --line: #3a4350; --paper: #14181e;
  --box: #1e242d; --source: #1a2d44; --sink: #18331f; --bad: #ff8a80; --good: #74d492 } }
body { margin: 20px auto; padding: 0 24px; max-width: 1280px; font: 14px/1.4 system-ui, sans-serif;
  color: var(--ink); background: var(--paper) }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere }
h1 small { margin-left: 8px; font-size: 14px; color: var(--good) }
h2 { margin: 18px 0 8px; font-size: 15px }
.bad, h1 .bad { color: var(--bad); fill: var(--bad) }
.error { padding: 8px 12px; border-left: 4px solid var(--bad); background: var(--box) }
.error, .name { white-space: pre-wrap; overflow-wrap: anywhere }
.note, dt, th { color: var(--faint); font-size: 12px; font-weight: normal }
dl { display: flex; flex-wrap: wrap; gap: 8px 36px; margin: 10px 0 0 }
dd { margin: 0; font-size: 20px }
main { display: flex; flex-wrap: wrap; gap: 0 32px }
.graph { max-width: 100%; overflow-x: auto }
.tables { flex: 1 1 480px; min-width: 0 }
table { width: 100%; border-collapse: collapse; font-size: 13px }
th, td { padding: 3px 12px 3px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
rect { fill: var(--box); stroke: var(--line) }
.source rect { fill: var(--source) }
.sink rect { fill: var(--sink) }
text { fill: var(--ink); font-size: 12px }
.counts { fill: var(--faint) }
.arrow { fill: none; stroke: var(--faint); stroke-width: 1.3; stroke-linejoin: round }
)";

inline std::string text_field(std::string_view text, std::size_t most = 300) {
    return fmt::format(R"(<td class="name">{}</td>)", page_text(text, most));
}

inline std::string figure_field(std::string_view figure, bool is_bad = false) {
    return fmt::format(R"(<td class="number{}">{}</td>)", is_bad ? " bad" : "", page_text(figure));
}

/// A table whose columns are `texts` and then `figures`.
inline std::string titled_table(std::string_view title, std::vector<std::string_view> const& texts,
                                std::vector<std::string_view> const& figures, std::string const& rows) {
    std::string head;
    for (std::string_view const each : texts) head += fmt::format("<th>{}</th>", each);
    for (std::string_view const each : figures) head += fmt::format(R"(<th class="number">{}</th>)", each);
    return fmt::format("<h2>{}</h2>\n<table>\n<tr>{}</tr>\n{}</table>\n", title, head, rows);
}

inline std::string totals_html(summary const& counts, run_outcome const& outcome) {
    std::string items;
    auto const add = [&](std::string_view name, std::string const& figure, bool is_bad = false) {
        items += fmt::format("<div><dt>{}</dt><dd{}>{}</dd></div>", name, is_bad ? R"( class="bad")" : "",
                             page_text(figure));
    };
    add("Rows read", grouped(counts.read));
    // The outputs of a failed run have most likely been rolled back.
    add(outcome.error ? "Reached a sink" : "Written", grouped(counts.written));
    add("Bad", grouped(counts.bad), counts.bad > 0);
    if (counts.warnings > 0) add("Warnings", grouped(counts.warnings));
    if (counts.skipped > 0) add("Skipped", grouped(counts.skipped));
    if (outcome.seconds > 0) add("Time", duration_text(outcome.seconds));
    return fmt::format("<dl>{}</dl>\n", items);
}

inline std::string stages_html(run_state const& run) {
    std::string rows;
    for (std::size_t i = 0; i < run.stages.size(); ++i) {
        stage_count const& each = run.counts.stages.at(i);
        auto const& seconds = run.stages[i].seconds;
        rows +=
            fmt::format("<tr>{}{}{}{}{}{}</tr>\n", text_field(each.name), figure_field(grouped(each.in)),
                        figure_field(grouped(each.out)), figure_field(grouped(each.bad), each.bad > 0),
                        figure_field(grouped(each.dropped())), figure_field(seconds ? duration_text(*seconds) : "–"));
    }
    return titled_table("Stages", {"Stage"}, {"In", "Out", "Bad", "Dropped", "Time"}, rows) +
           R"(<p class="note">Times are summed over threads. A stage without one is fused with the one before it, )"
           "or was not reached.</p>\n";
}

inline std::string rules_html(summary const& counts) {
    constexpr std::size_t most = 10;
    std::multimap<std::uint64_t, std::pair<rule_count const*, stage_count const*>, std::greater<>> rules;
    for (stage_count const& stage : counts.stages)
        for (rule_count const& each : stage.rules) rules.emplace(each.count, std::pair(&each, &stage));
    if (rules.empty()) return {};
    std::string rows;
    std::size_t shown = 0;
    for (auto next = rules.begin(); next != rules.end() && shown < most; ++next, ++shown) {
        auto const [rule, stage] = next->second;
        rows += fmt::format("<tr>{}{}{}{}</tr>\n", text_field(rule->rule + (rule->is_warning ? " (warning)" : "")),
                            text_field(rule->column), text_field(trimmed(stage->name), 24),
                            figure_field(grouped(rule->count), !rule->is_warning));
    }
    return titled_table("Rules that fail most", {"Rule", "Column", "Stage"}, {"Failures"}, rows) +
           (rules.size() > most ? fmt::format("<p class=\"note\">And {} more.</p>\n", rules.size() - most) : "");
}

inline std::string samples_html(std::vector<reject_sample> const& samples) {
    std::string rows;
    for (reject_sample const& each : samples)
        rows += fmt::format("<tr>{}{}{}{}{}</tr>\n", text_field(each.where), text_field(each.column),
                            text_field(each.rule), text_field(each.value), text_field(each.message));
    return rows.empty() ? ""
                        : titled_table("Sample rejects", {"Where", "Column", "Rule", "Value", "Message"}, {}, rows);
}

} // namespace detail

/// A run as one HTML page that has no script and loads nothing. It shows the sample rejects that the monitor was
/// asked to keep.
inline std::string report_html(run_state const& run, run_outcome const& outcome = {}) {
    using namespace detail;
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0} {2}</h1>
{3}{4}<main>
<section class="graph"><h2>Pipeline</h2>
{5}
</section>
<section class="tables">{6}{7}</section>
</main>
{8}</body>
</html>
)",
                       page_text(outcome.title.empty() ? "Pipeline run" : outcome.title), report_style,
                       outcome.error ? R"(<small class="bad">failed</small>)" : "<small>succeeded</small>",
                       outcome.error ? fmt::format("<p class=\"error\">{}</p>\n", page_text(*outcome.error)) : "",
                       totals_html(run.counts, outcome), graph_svg(run), stages_html(run), rules_html(run.counts),
                       samples_html(run.samples));
}

} // namespace penstock
