#pragma once

#include <penstock/io/place.hpp>
#include <penstock/job/watching/report_page.hpp>
#include <penstock/job/watching/summary_json.hpp>

#include <string_view>

namespace penstock {
namespace detail {

inline void save_document(place const& where, std::string_view text, bool is_private) {
    transaction own;
    auto const out = where.write({own, is_private});
    out->write(text);
    out->finish();
    own.prepare();
    own.commit();
}

} // namespace detail

/// Writes `summary_json`, all at once and apart from the run's outputs, so also after a failure.
inline void save_summary(place const& where, run_state const& run, run_outcome const& outcome = {}) {
    detail::save_document(where, summary_json(run, outcome), false);
}

/// The same for `report_html`. A file with sample rejects is private to its owner, as rejects are.
inline void save_report(place const& where, run_state const& run, run_outcome const& outcome = {}) {
    detail::save_document(where, report_html(run, outcome), !run.samples.empty());
}

} // namespace penstock
