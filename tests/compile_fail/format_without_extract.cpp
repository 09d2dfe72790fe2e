// expect: format_needs_extract | ps::extract
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (ps::csv("in.csv") | ps::take(1)).run();
#else
    (ps::extract<sale>(ps::csv("in.csv")) | ps::take(1)).run();
#endif
}
