#pragma once

#include "../workloads.hpp"

namespace bench {

using plain_sale = whole_sale<std::string>;
using text = std::string const&;

using priced_row = ps::row<field<"category", std::string>, field<"quantity", std::int64_t>>;

inline auto boxes() { return ps::filter(col<"quantity"> > 10) | ps::derive<"boxes">(col<"quantity"> * 2); }
inline auto totals() { return ps::group_by(ps::by<"category">, ps::sum<"boxes">); }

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
