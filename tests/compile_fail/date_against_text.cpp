// expect: cannot_compare | ps::date
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::filter(col<"day"> > "2024-01-01")).run();
#else
    (sales() | ps::filter(col<"day"> > ps::date(2024, 1, 1))).run();
#endif
}
