#include "workloads.hpp"

namespace bench {
namespace {

void csv_pivot(std::string const& data, std::string const& out) {
    (ps::extract<pivot_input>(ps::csv(data + "/sales.csv")) | report(out)).run({.bad_rows = ps::discard});
}

void csv_rewrite(std::string const& data, std::string const& out) {
    (ps::extract<whole_sale<ps::timestamp>>(ps::csv(data + "/sales.csv")) | valid() |
     ps::derive<"boxes">(col<"quantity"> * 2) | ps::write(ps::csv(out)))
        .run({.bad_rows = ps::discard});
}

bool const added = add("csv_pivot", csv_pivot) && add("csv_rewrite", csv_rewrite);

} // namespace
} // namespace bench
