#include "workloads.hpp"

#include <penstock/xlsx.hpp>

namespace bench {
namespace {

void xlsx_pivot(std::string const& data, std::string const& out) {
    (ps::extract<pivot_input>(ps::xlsx(data + "/sales.xlsx")) | report(out)).run({.bad_rows = ps::discard});
}

void xlsx_write(std::string const& data, std::string const& out) {
    (ps::extract<whole_sale<std::string>>(ps::csv(data + "/sales_sheet.csv")) | ps::write(ps::xlsx(out))).run();
}

bool const added = add("xlsx_pivot", xlsx_pivot) && add("xlsx_write", xlsx_write);

} // namespace
} // namespace bench
