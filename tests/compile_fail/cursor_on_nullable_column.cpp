// expect: nullable_used_as_plain_value | discount
#include "sales.hpp"

#include <penstock/sqlite.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::incremental(ps::cursor<"discount">(ps::sqlite("shop.db"), "sales", 0))).run();
#else
    (sales() | ps::incremental(ps::cursor<"quantity">(ps::sqlite("shop.db"), "sales", 0))).run();
#endif
}
