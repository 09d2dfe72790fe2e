// expect: no_such_column | "nme" | "name"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::pivot(ps::by<"nme">, ps::across<"day">, ps::count) | ps::print()).run();
#else
    (sales() | ps::pivot(ps::by<"name">, ps::across<"day">, ps::count) | ps::print()).run();
#endif
}
