// expect: duplicate_column | "quantity"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::derive<"quantity">(col<"quantity"> * 2)).run();
#else
    (sales() | ps::update<"quantity">(col<"quantity"> * 2)).run();
#endif
}
