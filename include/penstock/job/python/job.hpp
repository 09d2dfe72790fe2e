#pragma once

#include <penstock/connectors/python/call.hpp>
#include <penstock/job/job.hpp>

#include <map>
#include <string>
#include <utility>

namespace penstock {
namespace detail {

/// Takes what module.py's `Job` was called with, and returns its tables and outcome.
inline py::tuple run_job(job const& work, py::dict const& inputs, py::dict const& outputs, py::dict const& params,
                         py::handle options) {
    python_run const call(options);
    job_arguments given;
    for (auto const [key, value] : inputs) {
        auto const label = key.cast<std::string>();
        if (py::isinstance<py::str>(value)) given.inputs[label] = value.cast<std::string>();
        else given.inputs[label] = from_arrow(stream_of(value), {.name = label});
    }
    for (auto const [key, value] : outputs) {
        output_choice& choice = given.outputs[key.cast<std::string>()];
        if (py::isinstance<py::str>(value)) choice = value.cast<std::string>();
        else if (!value.is_none()) throw py::type_error("an output is a location, or None for the job's default");
    }
    for (auto const [key, value] : params) given.params[key.cast<std::string>()] = value.cast<std::string>();
    std::map<std::string, arrow_table> tables;
    for (port_declaration const& each : work.outputs())
        if (!given.outputs.contains(each.label)) given.outputs[each.label] = to_arrow(tables[each.label], each.label);

    py::tuple const outcome = call.finish([&] { work.run(std::exchange(given, {}), call.options()); });
    py::dict made;
    for (auto const& [label, rows] : tables) made[py::str(label)] = rows;
    return py::make_tuple(made, outcome);
}

} // namespace detail

/// Makes a job the function `name` of a Python module.
inline void expose(pybind11::module_ const& module, char const* name, job const& work) {
    namespace py = pybind11;
    py::handle const support = detail::prepare(module);
    py::cpp_function const run(
        [work](py::dict const& inputs, py::dict const& outputs, py::dict const& params, py::handle options) {
            return detail::run_job(work, inputs, outputs, params, options);
        });
    module.attr(name) = support.attr("Job")(run, name, work.about(), work.describe());
}

} // namespace penstock
