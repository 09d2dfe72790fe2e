// expect: cannot_compare | text goes with text
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::filter(col<"name"> > 10)).run();
#else
    (sales() | ps::filter(col<"name"> > "m")).run();
#endif
}
