#pragma once

#include <penstock/connectors/python/call.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/job/notebook/exchange.hpp>
#include <penstock/job/saved_rows.hpp>
#include <penstock/stages/extract.hpp>
#include <penstock/stages/write.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <utility>

namespace penstock {
namespace detail {

inline py::tuple copy_table(any_source from, any_sink to, py::handle options) {
    python_run const call(options);
    schema const& any = schema_of<untyped>();
    std::string name = "write " + to.describe();
    plan whole = extract_plan(std::move(from), any) + sink_plan({std::move(name), std::move(to)}, any);
    return call.finish([&] { run_plan(std::exchange(whole, {}), call.options()); });
}

inline py::tuple read_location(std::string const& where, py::handle options) {
    arrow_table rows;
    py::tuple const outcome =
        copy_table(where.ends_with(exchange_extension) ? any_source(saved_rows(where)) : any_source(locate(where)),
                   to_arrow(rows, "table"), options);
    return py::make_tuple(rows, outcome);
}

inline py::tuple write_location(py::handle table, std::string const& where, std::string const& mode,
                                py::handle options) {
    std::map<std::string, std::string> settings;
    if (!mode.empty()) settings["mode"] = mode;
    bool const is_exchanged = where.ends_with(exchange_extension);
    // By hand a second table might be added to the first, and here it would take its place.
    if (is_exchanged && mode != "replace" && mode != "recreate" && std::filesystem::exists(where))
        fail(cause::usage, "the pipeline takes one table from a notebook, and it has been written; write all rows at "
                           "once, or use the mode replace");
    any_sink to = is_exchanged ? any_sink(saved_rows(where)) : any_sink(locate(where, {}, settings));
    return copy_table(from_arrow(stream_of(table), {.name = "table"}), std::move(to), options);
}

} // namespace detail

/// Gives a Python module the functions `read(location)` and `write(table, location)`, for each adapter whose header
/// is included.
inline void expose_adapters(pybind11::module_ const& module) {
    pybind11::object const both = detail::prepare(module).attr("Adapters")(
        pybind11::cpp_function(detail::read_location), pybind11::cpp_function(detail::write_location));
    for (char const* const name : {"read", "write"}) module.attr(name) = both.attr(name);
}

} // namespace penstock
