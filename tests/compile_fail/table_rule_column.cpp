// expect: no_such_column | "unit prise" | "unit price"
#include "sales.hpp"

#include <penstock/job/catalog/catalog.hpp>

struct sales_table {
    using row_type = sale;
    static auto read(ps::settings const&) { return sales(); }
};

void use() {
    auto const table = ps::catalog("shop").add("sales", sales_table{});
#ifdef MISTAKE
    table.add_rules(col<"unit prise"> > 0);
#else
    table.add_rules(col<"unit price"> > 0);
#endif
}
