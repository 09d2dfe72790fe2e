// expect: format_needs_write | ps::write
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::csv("out.csv")).run();
#else
    (sales() | ps::write(ps::csv("out.csv"))).run();
#endif
}
