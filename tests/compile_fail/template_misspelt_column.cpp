// expect: no_such_column | "unit prise" | did_you_mean | "unit price"
#include "sales.hpp"

#include <penstock/job/templating.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::render<"title", "{name}: {unit prise:.2f}">() | ps::write(ps::csv("out.csv"))).run();
#else
    (sales() | ps::render<"title", "{name}: {unit price:.2f}">() | ps::write(ps::csv("out.csv"))).run();
#endif
}
