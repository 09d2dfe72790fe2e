#pragma once

#include <penstock/connectors/python/tables.hpp>
#include <penstock/engine/pipeline.hpp>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>

// What all calls from Python share. The classes that users see are Python's, in module.py, which keeps the part that
// has to be compiled small.
namespace penstock::detail {

inline constexpr char const* python_source = "\"\"\""
#include <penstock/connectors/python/module.py>
    ;

template <class T>
std::optional<T> optional_setting(py::handle options, char const* name) {
    py::object const value = options.attr(name);
    return value.is_none() ? std::nullopt : std::optional(value.cast<T>());
}

/// One run with the `Options` of module.py. It stays where it is, since its policy points to its rejects.
class python_run {
public:
    explicit python_run(py::handle given) {
        auto const policy = given.attr("bad_rows").cast<std::string>();
        bad_row_options const budget{.max_rows = optional_setting<std::uint64_t>(given, "max_bad_rows"),
                                     .max_share = optional_setting<double>(given, "max_bad_share")};
        if (policy == "divert") options_.bad_rows = divert(to_arrow(rejects_, "rejects"), budget);
        if (policy == "discard") options_.bad_rows = discard(budget);
        options_.memory_limit = given.attr("memory_limit").cast<std::size_t>();
        options_.threads = given.attr("threads").cast<std::size_t>();
        options_.watch = watch_;
    }
    python_run(python_run const&) = delete;
    python_run& operator=(python_run const&) = delete;

    run_options const& options() const { return options_; }
    monitor const& watch() const { return watch_; }
    /// Complete once the run has ended.
    arrow_table const& rejects() const { return rejects_; }

    /// Calls `work` without the GIL. Returns the counts and rejects, and the cause and message of any failure.
    py::tuple finish(std::function<void()> const& work) const {
        py::object problem = py::none();
        try {
            run_interruptibly(watch_, work);
        } catch (error const& failure) {
            problem = to_python(failure);
        }
        return py::make_tuple(to_python(watch_.now().counts), rejects_, problem);
    }

    /// Messages quote the input, which may be bad UTF-8.
    static py::object to_python(std::string_view text) {
        return py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
    }

    static py::object to_python(error const& failure) {
        constexpr std::array causes{"usage", "data", "outside", "undelivered", "interrupted"};
        return py::make_tuple(to_python(failure.what()), causes.at(static_cast<std::size_t>(failure.why())));
    }

    static py::object to_python(summary const& done) {
        py::list stages;
        for (stage_count const& stage : done.stages) {
            py::list rules;
            for (rule_count const& each : stage.rules)
                rules.append(py::make_tuple(to_python(each.rule), to_python(each.column), each.is_warning, each.count));
            stages.append(py::make_tuple(to_python(stage.name), stage.in, stage.out, stage.bad, rules));
        }
        return py::make_tuple(done.read, done.written, done.bad, done.warnings, done.skipped, stages);
    }

    /// Takes module.py's `Summary`.
    static py::object text_of_summary(py::handle done) {
        auto const count = [](py::handle of, char const* name) { return of.attr(name).cast<std::uint64_t>(); };
        auto const text = [](py::handle of, char const* name) { return of.attr(name).cast<std::string>(); };
        summary made{count(done, "read"),     count(done, "written"), count(done, "bad"),
                     count(done, "warnings"), count(done, "skipped"), {}};
        for (py::handle const stage : done.attr("stages")) {
            made.stages.push_back(
                {text(stage, "name"), count(stage, "rows_in"), count(stage, "rows_out"), count(stage, "bad")});
            for (py::handle const each : stage.attr("rules"))
                made.stages.back().rules.push_back({text(each, "rule"), text(each, "column"),
                                                    each.attr("is_warning").cast<bool>(), count(each, "count")});
        }
        return to_python(to_text(made));
    }

private:
    arrow_table rejects_;
    monitor watch_;
    run_options options_;
};

/// A lazy run, as module.py's `Stream` sees it.
struct python_stream {
    std::shared_ptr<python_run> call;
    std::shared_ptr<shared_run> shared;

    python_stream(plan whole, schema const& columns, py::handle options, std::shared_ptr<void const> kept)
        : call(std::make_shared<python_run>(options)),
          shared(
              shared_run::make({std::move(whole), columns, call->options()}, call->watch(), {call, std::move(kept)})) {}

    /// The counts so far and, once the run has ended, its rejects and any failure.
    py::tuple state() const {
        arrow_run const& run = shared->run();
        bool const has_ended = run.has_ended() || run.problem();
        py::object problem = py::none();
        try {
            if (run.problem()) std::rethrow_exception(run.problem());
        } catch (error const& failure) {
            problem = python_run::to_python(failure);
        }
        return py::make_tuple(python_run::to_python(run.summary()), has_ended ? py::cast(call->rejects()) : py::none(),
                              problem);
    }
};

/// Runs Python text as a module of its own.
inline py::object run_as_module(std::string const& name, char const* source) {
    py::object const made = py::module_::import("types").attr("ModuleType")(name);
    py::module_::import("sys").attr("modules")[py::str(name)] = made;
    py::module_ const builtins = py::module_::import("builtins");
    builtins.attr("exec")(builtins.attr("compile")(source, "<" + name + ">", "exec"), made.attr("__dict__"));
    return made;
}

/// module.py for this shared library. It is loaded when something is first exposed, and never freed.
inline py::handle& python_support() {
    static py::handle loaded;
    return loaded;
}

/// Gives `module` the public classes of module.py, and returns that.
inline py::handle prepare(py::module_ const& module) {
    py::handle& support = python_support();
    if (!support) {
        support = run_as_module(module.attr("__name__").cast<std::string>() + "._penstock", python_source).release();
        py::class_<arrow_table>(support, "Batches", py::module_local())
            .def("__len__", &arrow_table::size)
            .def("capsule", [](arrow_table const& table) { return capsule_of(table.stream()); });
        py::class_<python_stream>(support, "Run", py::module_local())
            .def("state", &python_stream::state)
            .def("capsule", [](python_stream const& run) { return capsule_of(shared_run::stream(run.shared)); });
        support.attr("text_of_summary") = py::cpp_function(python_run::text_of_summary);
        support.attr("no_rejects") = arrow_table(schema_of<reject>());
        py::module_::import("atexit").attr("register")(py::cpp_function(shared_run::stop_all));
        py::register_local_exception_translator([](std::exception_ptr problem) {
            try {
                std::rethrow_exception(std::move(problem));
            } catch (error const& failure) {
                PyErr_SetObject(python_support().attr("Error").ptr(), python_run::to_python(failure).ptr());
            }
        });
    }
    support.attr("publish")(module);
    return support;
}

} // namespace penstock::detail
