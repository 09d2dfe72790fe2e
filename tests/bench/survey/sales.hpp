#pragma once

#include "../workloads.hpp"

namespace bench {

using sale = whole_sale<std::string>;
using text = std::string const&;

inline ps::pipeline<sale> sales(text data) { return ps::extract<sale>(ps::csv(data + "/sales.csv")); }

/// Adds the workload that runs `stages` from sales.csv to a CSV file.
template <class Stages>
bool add_stages(text name, Stages stages) {
    return add(name, [stages](text data, text out) { (sales(data) | stages | ps::write(ps::csv(out))).run(); });
}

} // namespace bench
