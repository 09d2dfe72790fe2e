// expect: pivot_needs_an_aggregate | no default
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::pivot(ps::by<"name">, ps::across<"day">)).run();
#else
    (sales() | ps::pivot(ps::by<"name">, ps::across<"day">, ps::count)).run();
#endif
}
