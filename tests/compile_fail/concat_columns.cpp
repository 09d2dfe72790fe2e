// expect: column_is_not_in_every_input | ps::drop
#include "sales.hpp"

#include <penstock/stages/concat.hpp>

void use() {
#ifdef MISTAKE
    ps::concat(sales(), sales() | ps::drop<"day">).run();
#else
    ps::concat(sales() | ps::drop<"day">, sales() | ps::drop<"day">).run();
#endif
}
