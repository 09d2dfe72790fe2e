// expect: condition_is_not_bool
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::validate(col<"quantity">)).run();
#else
    (sales() | ps::validate(col<"quantity"> != 0)).run();
#endif
}
