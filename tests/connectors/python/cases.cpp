// The module `cases`: what the tests need beyond the example.
#include <penstock/python_job.hpp>

#include <penstock/notebook.hpp>
#include <penstock/postgres.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace test::python_cases {

namespace ps = penstock;
using ps::col, ps::field;

using reading = ps::row<field<"key", std::optional<std::string>>, field<"side", std::int64_t>, field<"x", double>,
                        field<"price", ps::decimal<2>>, field<"note", std::optional<std::string>>>;

struct sides_seen {
    std::uint64_t bits = 0;

    void add(std::int64_t side) { bits |= std::uint64_t{1} << side; }
    void merge(sides_seen const& other) { bits |= other.bits; }
    std::uint64_t result() const { return bits; }
};

struct saved_sides : sides_seen {
    std::string save() const { return std::to_string(bits); }
    void load(std::string_view bytes) { bits = std::stoull(std::string(bytes)); }
};

inline ps::job notebook_job() {
    ps::job job("notebook");
    auto const rows = job.input<ps::untyped>("rows", "");
    auto const more = job.input<ps::untyped>("more", "");
    auto const out = job.output("out", "", "out.csv");
    auto const path = job.param<std::string>("path", "");
    auto const python = job.param<std::string>("python", "");
    job.define([=](ps::job_context const& run) -> ps::task {
        ps::notebook_options const options{
            .executed = run[path] + ".executed.ipynb",
            .inputs = {{"more", ps::pipeline<ps::untyped>(run.read(more))}},
            .parameters = {{"count", 3}, {"flag", true}, {"rate", 0.5}, {"text", "a\"\n{é}"}},
            .python = run[python],
            .timeout = std::chrono::minutes(5)};
        return run.read(rows) | ps::notebook<reading>(run[path], options) | run.write(out);
    });
    return job;
}

inline void expose_all(pybind11::module_ const& module) {
    auto const expose = [&](char const* name, auto const& stages) { ps::expose<reading>(module, name, stages); };
    auto const count = ps::group_by(ps::by<>, ps::count);
    expose("statistics",
           ps::group_by(ps::by<"key">, ps::count, ps::as<"sum">(ps::sum<"x">), ps::as<"mean">(ps::mean<"x">),
                        ps::as<"stddev">(ps::stddev<"x">), ps::as<"median">(ps::median<"x">), ps::sum<"price">,
                        ps::as<"first">(ps::first<"note">), ps::as<"last">(ps::last<"note">),
                        ps::as<"least">(ps::min<"note">), ps::as<"notes">(ps::count_distinct<"note">),
                        ps::aggregate<"side">(saved_sides{})) |
               ps::validate(col<"count"> > 1));
    expose("twice", ps::group_by(ps::by<"key", "side">, ps::first<"note">) |
                        ps::pivot(ps::by<"key">, ps::across<"side", "0", "1">, ps::last<"note">, ps::totals));
    expose("single", ps::pivot(ps::by<"key">, ps::across<"side">, ps::only<"x">, ps::max_columns(3)));
    expose("count", count);

    using side_name = ps::row<field<"side", std::int64_t>, field<"name", std::string>>;
    auto const names =
        std::vector{side_name(0, "left"), side_name(1, "right"), side_name(2, "")} | ps::validate(col<"name"> != "");
    expose("joining", ps::join(names, ps::on<"side">) | ps::group_by(ps::by<"name">, ps::count, ps::last<"note">));
    expose("joining_fully", ps::full_join(names, ps::on<"side">));

    expose("taking", ps::take(3));
    expose("calling", ps::filter([](auto const& row) { return row[col<"side">] == 0; }));
    expose("expecting", ps::expect(ps::count > 0));
    expose("budgeted", ps::validate(col<"side"> == 0, ps::discard({.max_share = 0.5})));
    expose("unsaved", ps::group_by(ps::by<>, ps::aggregate<"side">(sides_seen{})));
    ps::expose(module, "hidden", ps::fragment<reading, ps::row<field<"count", std::int64_t>>>(count));
    ps::expose(module, "notebook", notebook_job());
}

} // namespace test::python_cases

PYBIND11_MODULE(cases, module) { test::python_cases::expose_all(module); }
