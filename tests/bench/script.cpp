#include "workloads.hpp"

namespace bench {
namespace {

/// The rows of csv_rewrite, sent through cat before they are written.
void cat_round_trip(std::string const& data, std::string const& out) {
    auto const rows = ps::extract<whole_sale<ps::timestamp>>(ps::csv(data + "/sales.csv")) | valid() |
                      ps::derive<"boxes">(col<"quantity"> * 2);
    (rows | ps::script<decltype(rows)::element>({"cat"}) | ps::write(ps::csv(out))).run({.bad_rows = ps::discard});
}

bool const added = add("cat_round_trip", cat_round_trip);

} // namespace
} // namespace bench
