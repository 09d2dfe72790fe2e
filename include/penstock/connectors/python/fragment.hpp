#pragma once

#include <penstock/connectors/python/call.hpp>
#include <penstock/connectors/spark/legs.hpp>
#include <penstock/engine/pipe.hpp>
#include <penstock/stages/extract.hpp>
#include <penstock/stages/write.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

struct expose_options {
    std::string about{};                  ///< The start of the docstring, which ends with the plan.
    arrow_options input{.name = "table"}; ///< How the columns of a table become those of the row type.
};

template <class Stages>
struct exposed_stages_end_in_a_sink {
    static_assert(never<Stages>, "Python gets the rows of these stages: leave out ps::write, or expose a ps::job");
};

namespace detail {

inline constexpr char const* spark_source = "\"\"\""
#include <penstock/connectors/spark/spark.py>
    ;

/// Stages with their types erased, as module.py's `Fragment` and spark.py see them.
class python_fragment {
public:
    python_fragment(plan stages, schema const& input, schema const& output, state_carriers carriers,
                    arrow_options reading)
        : stages_(std::move(stages)), input_(&input), output_(&output), carriers_(std::move(carriers)),
          reading_(std::move(reading)) {}

    py::tuple run(py::handle table, py::handle options) const {
        return collect(read(table, *input_, reading_) + stages_, *output_, options);
    }

    python_stream stream(py::handle table, py::handle options) const {
        return {read(table, *input_, reading_) + stages_, *output_, options, nullptr};
    }

    /// The names of the declared columns; none if the options may take them from others.
    py::list columns() const {
        py::list names;
        if (reading_.columns.empty())
            for (column const& each : *input_) names.append(each.name);
        return names;
    }

    /// For each leg on Spark: its shuffle, how many `across` keys are too many, whether it has stages of the user's,
    /// whether they drop bad rows by themselves, and for each join a function that reads its right side.
    py::list legs() const {
        constexpr std::array names{"none", "by_hash", "by_range", "sorted", "to_one"};
        py::list all;
        for (leg const& each : leg_planner::cut(stages_, carriers_)) {
            py::list sides;
            for (plan const& side : each.right_sides())
                sides.append(py::cpp_function(
                    [side](py::handle options) { return collect(side, schema_of<parcel>(), options); }));
            all.append(py::make_tuple(names.at(static_cast<std::size_t>(each.arrival)), each.too_many_keys,
                                      !each.head || !each.row_wise.nodes().empty(), each.drops_bad_rows, sides));
        }
        return all;
    }

    /// One leg on one partition, for a `goal`: its "rows"; its "counts" and rejects, for which it runs only as far as
    /// there can be any; or the first "good" row of the whole input, without which it fails as one process does.
    python_stream run_leg(std::size_t number, py::list const& across, py::list const& sides, std::string const& goal,
                          std::uint64_t partition, py::handle table, py::handle options) const {
        auto const all = std::make_shared<std::vector<leg>>(leg_planner::cut(stages_, carriers_));
        leg const& chosen = all->at(number);
        arrow_options reading = chosen.head ? arrow_options{} : reading_;
        if (goal != "good") reading.name = fmt::format("partition {}", partition);
        plan whole = read(table, chosen.head ? schema_of<parcel>() : *input_, std::move(reading));
        // A partition of bad rows is no sign of a wrong table.
        if (goal != "good")
            whole = whole + plan_node{{}, [](stream_type& flow, run_context&) { flow.may_be_all_bad = true; }};
        std::vector<std::string> keys;
        for (py::handle const each : across) keys.push_back(each.cast<std::string>());
        if (chosen.head) whole = whole + chosen.head(keys);
        std::vector<plan> sources;
        for (py::handle const each : sides) sources.push_back(read(each, schema_of<parcel>(), {.name = "right side"}));
        whole = whole + chosen.joined_with(sources);
        if (goal == "good") whole = whole + until_a_good_row();
        if (goal != "rows") return {whole + without_columns(), {}, options, all};
        if (chosen.tail) whole = whole + chosen.tail(partition);
        return {std::move(whole), number + 1 < all->size() ? schema_of<parcel>() : *output_, options, all};
    }

    void add_to(py::module_ const& module, char const* name, std::string const& about) && {
        py::handle const support = prepare(module);
        if (!py::hasattr(support, "Stages")) {
            py::class_<python_fragment>(support, "Stages", py::module_local())
                .def("run", &python_fragment::run)
                .def("stream", &python_fragment::stream)
                .def("columns", &python_fragment::columns)
                .def("legs", &python_fragment::legs)
                .def("run_leg", &python_fragment::run_leg);
            support.attr("spark") =
                run_as_module(support.attr("__name__").cast<std::string>() + "_spark", spark_source);
        }
        std::string const text = stages_.text();
        module.attr(name) = support.attr("Fragment")(std::move(*this), module, name, about, text);
    }

private:
    using stream_type = detail::stream;

    static plan read(py::handle table, schema const& columns, arrow_options reading) {
        return extract_plan(from_arrow(stream_of(table), std::move(reading)), columns);
    }

    static py::tuple collect(plan whole, schema const& columns, py::handle options) {
        python_run const call(options);
        arrow_table rows;
        whole = whole + sink_plan({"write table", to_arrow(rows, "table")}, columns);
        py::tuple const outcome = call.finish([&] { run_plan(std::exchange(whole, {}), call.options()); });
        return py::make_tuple(rows, outcome);
    }

    plan stages_;
    schema const* input_;
    schema const* output_;
    state_carriers carriers_;
    arrow_options reading_;
};

} // namespace detail

/// Makes stages that take rows of type `In` the function `name` of a Python module.
template <class In, detail::stages Stages>
void expose(pybind11::module_ const& module, char const* name, Stages const& stages, expose_options options = {}) {
    using given = typename detail::outcome_through<detail::as_schema<In>, decltype(detail::as_chain(stages))>::type;
    using out = std::conditional_t<std::is_same_v<given, detail::written>, fault<exposed_stages_end_in_a_sink<Stages>>,
                                   detail::as_table<given>>;
    if constexpr (detail::is_fault<out>) {
        typename out::mistake{};
    } else {
        auto const parts = detail::as_chain(stages);
        detail::python_fragment(detail::plan_of_stages<In>(parts), schema_of<In>(), schema_of<out>(),
                                detail::carriers_in<In>(parts), std::move(options.input))
            .add_to(module, name, options.about);
    }
}

/// The same for a `fragment`, which has declared its input.
template <class In, class Out, yields Gives>
void expose(pybind11::module_ const& module, char const* name, fragment<In, Out, Gives> const& stages,
            expose_options options = {}) {
    penstock::expose<In>(module, name, chain(stages), std::move(options));
}

template <class In = void>
void expose(pybind11::module_ const&, char const*, detail::broken const&, expose_options const& = {}) {}

} // namespace penstock
