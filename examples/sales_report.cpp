// sales_report [INPUT [OUT_DIR]] checks a sales file, prints its pivot, and writes report.csv and rejects.csv.
#include <penstock/penstock.hpp>

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>

namespace ps = penstock;
using ps::col, ps::field;

using sale =
    ps::row<field<"name", std::string>, field<"category", std::string>, field<"quantity", std::int64_t>,
            field<"unit price", ps::decimal<2>>, field<"ext price", ps::decimal<2>>, field<"date", ps::timestamp>>;

int main(int argc, char** argv) try {
    std::string const input = argc > 1 ? argv[1] : EXAMPLES_DIR "/sales/sales.csv";
    std::filesystem::path const out = argc > 2 ? argv[2] : "sales_report_out";
    std::filesystem::create_directories(out);

    auto const report =
        ps::extract<sale>(ps::csv(input)) | ps::validate(col<"unit price"> > 10, col<"quantity"> > 0) |
        ps::pivot(ps::by<"name">, ps::across<"category">, ps::sum<"ext price">, ps::sum<"quantity">, ps::fill(0)) |
        ps::write(ps::csv(out / "report.csv"));
    ps::summary const done = report.run({.bad_rows = ps::divert(ps::csv(out / "rejects.csv"))});

    (ps::extract<ps::untyped>(ps::csv(out / "report.csv")) | ps::print({.max_rows = 20})).run();
    fmt::print("\n{}\n\nWrote report.csv and rejects.csv in {}\n", done, out.string());
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
