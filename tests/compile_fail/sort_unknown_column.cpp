// expect: no_such_column | did_you_mean
#include "sales.hpp"

#include <penstock/stages/sort.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::sort(ps::asc<"name">, ps::desc<"quantty">)).run();
#else
    (sales() | ps::sort(ps::asc<"name">, ps::desc<"quantity">)).run();
#endif
}
