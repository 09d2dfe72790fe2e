// expect: cannot_aggregate | "sum" | "name"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::group_by(ps::by<"day">, ps::sum<"name">)).run();
#else
    (sales() | ps::group_by(ps::by<"day">, ps::max<"name">)).run();
#endif
}
