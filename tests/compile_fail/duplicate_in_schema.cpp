// expect: duplicate_column | "n"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    ps::extract<ps::row<field<"n", int>, field<"n", int>>>(ps::csv("in.csv")).run();
#else
    ps::extract<ps::row<field<"n", int>, field<"m", int>>>(ps::csv("in.csv")).run();
#endif
}
