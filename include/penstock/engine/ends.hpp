#pragma once

#include <penstock/engine/plan.hpp>
#include <penstock/engine/policy.hpp>
#include <penstock/engine/reader.hpp>
#include <penstock/engine/writer.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

// The two ends of a plan, with their types erased.
namespace penstock::detail {

/// Opens a source's reader. It must outlive what it opens.
using reader_opener = std::function<std::unique_ptr<reader>(read_context const&)>;

struct source_terms {
    std::string name;
    reader_opener open;
    std::optional<bad_row_policy> policy{};
    std::function<void(transaction&)> announce{};
    bool has_separate_inputs = false;
    bool may_be_all_bad = false;
    bool is_user_code = false; ///< Its reader claims on the thread that runs the pipeline.
};

struct sink_terms {
    std::string name;
    any_sink target;
    std::optional<bad_row_policy> policy{};
};

/// In both, `columns` must outlive the plan.
template <class = void>
plan source_plan(source_terms const& terms, schema const& columns);
template <class = void>
plan sink_plan(sink_terms const& terms, schema const& columns);

} // namespace penstock::detail
