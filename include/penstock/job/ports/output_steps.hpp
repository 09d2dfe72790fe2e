#pragma once

#include <penstock/engine/picking.hpp>
#include <penstock/engine/sink_steps.hpp>
#include <penstock/io/standard_streams.hpp>
#include <penstock/stages/table_printer.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Gives rows of the columns `has` the columns `wants`, which are among them. It is empty if they are the same.
inline plan arrangement_plan(schema const& has, schema const& wants) {
    if (std::ranges::equal(has, wants, {}, &column::name, &column::name)) return {};
    std::vector<std::size_t> const positions = positions_of(has, wants);
    std::string names;
    for (column const& each : wants) add_to_list(names, each.name);
    std::string const name = fmt::format("select({})", names);
    return plan(name, "parallel", [name, positions](stream& flow, run_context& run) {
        flow.add_stage(run, name);
        flow.add_step(step_mode::parallel, [&positions](morsel& piece) {
            pick_cells(piece, positions);
            piece.count_rows();
        });
    });
}

/// Puts a title before the table, which comes in one piece.
class titled_output final : public byte_writer {
public:
    titled_output(std::shared_ptr<byte_writer> out, std::string title)
        : out_(std::move(out)), title_(std::move(title)) {}

    void write(std::string_view bytes) override { out_->write(std::exchange(title_, {}).append(bytes)); }

private:
    std::shared_ptr<byte_writer> out_;
    std::string title_;
};

/// Prints the stream's first `limit` rows on standard output, and ends it there unless another output needs more.
inline void add_preview(stream& flow, run_context& run, std::string const& label, schema const& columns,
                        std::size_t limit) {
    flow.add_stage(run, fmt::format("take({})", limit));
    flow.add_step(step_mode::user_code, [left = limit, may_stop = !flow.must_drain](morsel& piece) mutable {
        std::size_t const kept = std::min(left, piece.rows.size());
        piece.rows.resize(kept);
        left -= kept;
        if (left == 0 && kept > 0 && may_stop) piece.stop_after(piece.rows.records[kept - 1]);
        piece.count_rows();
    });
    flow.add_stage(run, "preview of " + label, {}, stage_role::sink);
    auto out = std::make_shared<titled_output>(place(standard_output).write({run.outputs}), label + ":\n");
    write_to(flow, std::make_unique<table_printer>(std::move(out), limit), columns);
}

} // namespace penstock::detail
