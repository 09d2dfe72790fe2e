#pragma once

#include <penstock/engine/summary.hpp>

#include <string>
#include <string_view>

namespace penstock {

template <class>
std::string to_text(summary const& done) {
    std::string text = fmt::format("{} read, {} written, {} bad", done.read, done.written, done.bad);
    if (done.warnings != 0) text += fmt::format(", {} warnings", done.warnings);
    if (done.skipped != 0) text += fmt::format(", {} skipped", done.skipped);
    auto const line = [&](auto const& in, auto const& out, auto const& bad, auto const& dropped,
                          std::string_view name) {
        text += fmt::format("\n{:>10} {:>10} {:>10} {:>10}  {}", in, out, bad, dropped, name);
    };
    line("in", "out", "bad", "dropped", "stage");
    for (stage_count const& stage : done.stages) {
        line(stage.in, stage.out, stage.bad, stage.dropped(), stage.name);
        for (rule_count const& each : stage.rules) {
            bool const names_column = each.column.empty() || each.rule != "type";
            line("", "", "", "",
                 fmt::format("  {} {} {}{}", each.count, each.is_warning ? "warned:" : "failed:", each.rule,
                             names_column ? "" : " of " + each.column));
        }
    }
    return text;
}

} // namespace penstock
