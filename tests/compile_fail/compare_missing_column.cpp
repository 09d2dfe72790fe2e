// expect: column_is_in_one_table_only | day
#include "sales.hpp"

#include <penstock/stages/compare_with.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::compare_with(sales() | ps::drop<"day">, ps::by<"name">)).run();
#else
    (sales() | ps::compare_with(sales() | ps::drop<"day">, ps::by<"name">, ps::ignoring<"day">)).run();
#endif
}
