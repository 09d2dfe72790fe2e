// expect: no_such_column | quantity
#include "sales.hpp"

#include <penstock/stages/route.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::route(ps::branch_if(col<"quantiy"> > 1, ps::csv("a.csv")))).run();
#else
    (sales() | ps::route(ps::branch_if(col<"quantity"> > 1, ps::csv("a.csv")))).run();
#endif
}
