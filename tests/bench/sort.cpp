#include "workloads.hpp"

#include <penstock/stages/sort.hpp>

namespace bench {
namespace {

auto sorted_sales(std::string const& in, std::string const& out) {
    return ps::extract<whole_sale<std::string>>(ps::csv(in)) | ps::sort(ps::asc<"Account Name">, ps::asc<"order id">) |
           ps::write(ps::csv(out));
}

void sort(std::string const& data, std::string const& out) { sorted_sales(data + "/sales.csv", out).run(); }

void large_sort(std::string const& data, std::string const& out) {
    sorted_sales(data + "/big.csv", out).run(limited());
}

bool const added = add("sort", sort) && add("large_sort", large_sort);

} // namespace
} // namespace bench
