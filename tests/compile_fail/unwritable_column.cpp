// expect: not_a_cell_type | "p" | cell_type
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::derive<"p">([](sale const&) { return std::pair(1, 2); }) | ps::print()).run();
#else
    (sales() | ps::derive<"p">([](sale const&) { return std::vector{1, 2}; }) | ps::print()).run();
#endif
}
