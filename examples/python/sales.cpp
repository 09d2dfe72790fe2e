// The Python module `sales`: the sales pivot for pandas, Polars, DuckDB and Spark, the same as a job, a notebook as a
// stage, and the functions with which that notebook reads and writes its tables.
#include <penstock/python_job.hpp>

#include <penstock/notebook.hpp>
#include <penstock/sqlite.hpp>

#include <cstdint>
#include <string>

namespace {

namespace ps = penstock;
using ps::col, ps::field;
using money = ps::decimal<2>;

using sale =
    ps::row<field<"Account Name", std::string>, field<"category", std::string>, field<"quantity", std::int64_t>,
            field<"unit price", money>, field<"ext price", money>, field<"date", ps::timestamp>>;
using discount = ps::row<field<"Account Name", std::string>, field<"discount", money>>;

auto valid() { return ps::validate(col<"unit price"> > 10, col<"quantity"> > 0); }

auto report() {
    return valid() | ps::pivot(ps::by<"Account Name">, ps::across<"category">, ps::sum<"ext price">,
                               ps::sum<"quantity">, ps::fill(0));
}

ps::job report_job() {
    ps::job job("report", "Totals the valid sales of each account by category.");
    auto const sales = job.input<sale>("sales", "One row for each item sold");
    auto const totals = job.output("report", "One row for each account", "report.csv");
    job.define([=](ps::job_context const& run) -> ps::task { return run.read(sales) | report() | run.write(totals); });
    return job;
}

} // namespace

PYBIND11_MODULE(sales, module) {
    ps::expose<sale>(module, "valid", valid(), {.about = "The sales that keep the rules."});
    ps::expose<sale>(module, "report", report(), {.about = "The valid sales of each account, by category."});
    ps::expose(module, "report_job", report_job());
    ps::expose_adapters(module);

    auto const python = pybind11::module_::import("sys").attr("executable").cast<std::string>();
    ps::expose<sale>(
        module, "discounts",
        valid() | ps::notebook<discount>(NOTEBOOK, {.input = "orders", .output = "discounts", .python = python}));
}
