// expect: nullable_used_as_plain_value | coalesce
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::transform(col<"discount">) | ps::filter([](int n) { return n > 0; })).run();
#else
    (sales() | ps::transform(coalesce(col<"discount">, 0)) | ps::filter([](int n) { return n > 0; })).run();
#endif
}
