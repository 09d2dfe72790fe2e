#pragma once

#include <penstock/connectors/sql/database.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/engine/sink_steps.hpp>

#include <string>
#include <utility>

namespace penstock {
namespace detail {

struct also_write_stage : planned_stage {
    sql_table target;

    template <class In>
    using output = as_table<In>;

    template <class In>
    plan attach() const {
        schema const& columns = schema_of<In>();
        std::string name = "also write " + target.describe();
        if (std::ranges::find(columns, kind::group, &column::type) != columns.end())
            fail(cause::usage, "{}: the rows need declared columns", name);
        return plan(name, "parallel", [name, table = target, &columns](stream& flow, run_context& run) {
            flow.add_stage(run, name, table.bad_rows(), stage_role::sink);
            flow.must_drain = true;
            write_to(flow, table.open(write_context{run.outputs}), columns);
        });
    }
};

} // namespace detail

/// Writes the rows to a table and passes them on, so that one pipeline can fill several tables.
inline auto also_write(sql_table target) { return chain(detail::also_write_stage{{}, std::move(target)}); }

} // namespace penstock
