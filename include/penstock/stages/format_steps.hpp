#pragma once

#include <penstock/engine/sink_steps.hpp>
#include <penstock/engine/source_steps.hpp>
#include <penstock/io/memory.hpp>
#include <penstock/stages/format_stages.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace penstock::detail {

/// The inputs that the elements before a format stage name or hold.
struct gathered_inputs {
    std::vector<std::string> paths;
    memory_inputs blocks{"bytes"};
    std::size_t count = 0;

    void add(cell const& element) {
        if (element.type == kind::bytes) blocks.add(std::string(element.text()), fmt::format("bytes {}", ++count));
        else if (element.type == kind::text) paths.emplace_back(element.text());
        else paths.push_back(codec<std::filesystem::path>::load(element));
    }
    place all() const { return count > 0 ? place(blocks) : place(files_at(paths, true)); }
};

template <class>
plan parsing_plan(std::string const& name, readable_format const& format, schema const& columns) {
    return plan(name, "merging", [=, &columns](stream& flow, run_context& run) {
        auto const inputs = std::make_shared<gathered_inputs>();
        flow.add_step(step_mode::ordered, [inputs](morsel& piece) {
            for (cell const& element : piece.rows.cells) inputs->add(element);
        });
        flow.start_next();
        flow.add_stage(run, name, format.bad_rows, stage_role::source);
        read_columns(flow, run, columns,
                     [inputs, &format, open = reader_opener()](read_context const& context) mutable {
                         open = format.at(inputs->all());
                         return open(context);
                     });
    });
}

template <class>
plan rendering_plan(std::string const& name, writable_format const& format, schema const& columns) {
    return plan(name, "merging", [=, &columns](stream& flow, run_context& run) {
        struct rendering {
            std::string text;
            transaction outputs;
            std::optional<any_sink> target;
        };
        auto const made = std::make_shared<rendering>();
        flow.add_stage(run, name);
        write_to(flow, made->target.emplace(format.at(to_memory(made->text))).open({made->outputs}), columns, false);
        flow.start_next();
        read_from(flow, [made] {
            made->outputs.prepare();
            made->outputs.commit();
            return read_indexed(1U, 1U, 1U, [made](morsel& piece, std::size_t, cell* cells) {
                *cells = codec<bytes>::store({made->text}, piece.memory);
            });
        });
    });
}

} // namespace penstock::detail
