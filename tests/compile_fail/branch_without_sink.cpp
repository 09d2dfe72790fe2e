// expect: branch_needs_a_sink | go nowhere
#include "sales.hpp"

#include <penstock/stages/tee.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::tee(ps::take(1)) | ps::write(ps::csv("b.csv"))).run();
#else
    (sales() | ps::tee(ps::take(1) | ps::write(ps::csv("a.csv"))) | ps::write(ps::csv("b.csv"))).run();
#endif
}
