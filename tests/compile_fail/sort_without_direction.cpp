// expect: not_a_sort_key | ps::asc
#include "sales.hpp"

#include <penstock/stages/sort.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::top(3, col<"quantity">)).run();
#else
    (sales() | ps::top(3, ps::desc<"quantity">)).run();
#endif
}
