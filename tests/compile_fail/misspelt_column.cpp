// expect: no_such_column | "unit prise" | did_you_mean | "unit price"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::validate(col<"unit prise"> > 10) | ps::select<"name"> | ps::write(ps::csv("out.csv"))).run();
#else
    (sales() | ps::validate(col<"unit price"> > 10) | ps::select<"name"> | ps::write(ps::csv("out.csv"))).run();
#endif
}
