#pragma once

#include "../workloads.hpp"

namespace bench {

using plain_sale = whole_sale<std::string>;
using text = std::string const&;

inline ps::pipeline<plain_sale> sales(text data) { return ps::extract<plain_sale>(ps::csv(data + "/sales.csv")); }

/// Adds the workload that runs `stages` from these columns of sales.csv, or else all, to a CSV file.
template <ps::label... Names, class Stages>
bool add_stages(text name, Stages const& stages) {
    return add(name, [stages](text data, text out) {
        if constexpr (sizeof...(Names) == 0) {
            (sales(data) | stages | ps::write(ps::csv(out))).run();
        } else {
            using declared = typename decltype(sales(data) | ps::select<Names...>)::element;
            (ps::extract<declared>(ps::csv(data + "/sales.csv")) | stages | ps::write(ps::csv(out))).run();
        }
    });
}

} // namespace bench
