// expect: stage_after_write | nothing can follow
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::write(ps::csv("out.csv")) | ps::take(1)).run();
#else
    (sales() | ps::take(1) | ps::write(ps::csv("out.csv"))).run();
#endif
}
