// expect: unpivot_needs_one_type | name
#include "sales.hpp"

#include <penstock/stages/unpivot.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::unpivot<"quantity", "name">(ps::into<"what", "value">)).run();
#else
    (sales() | ps::unpivot<"quantity", "discount">(ps::into<"what", "value">)).run();
#endif
}
