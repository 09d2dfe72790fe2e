#include "../workloads.hpp"

#include <penstock/parquet.hpp>

#include <chrono>

namespace bench {
namespace {

/// Prints the seconds that the work took, without loading the libraries or the table, as the peers do.
void timed_pivot(ps::pipeline<pivot_input> const& rows, std::string const& out) {
    auto const start = std::chrono::steady_clock::now();
    (rows | report(out)).run({.bad_rows = ps::discard});
    fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

void parquet_pivot(std::string const& data, std::string const& out) {
    timed_pivot(ps::extract<pivot_input>(ps::parquet(data + "/sales.parquet")), out);
}

void arrow_pivot(std::string const& data, std::string const& out) {
    ps::arrow_table const table(ps::to_arrow(ps::extract<ps::untyped>(ps::parquet(data + "/sales.parquet"))).stream());
    timed_pivot(ps::extract<pivot_input>(ps::from_arrow(table)), out);
}

bool const added = add("parquet_pivot", parquet_pivot) && add("arrow_pivot", arrow_pivot);

} // namespace
} // namespace bench
