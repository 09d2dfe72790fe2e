// expect: wrong_operand_types
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::derive<"x">(col<"name"> * 2)).run();
#else
    (sales() | ps::derive<"x">(col<"quantity"> * 2)).run();
#endif
}
