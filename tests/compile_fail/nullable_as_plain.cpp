// expect: nullable_used_as_plain_value | "discount"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::filter([](ps::row<field<"discount", int>> const&) { return true; })).run();
#else
    (sales() | ps::validate(ps::not_null<"discount">) | ps::filter([](ps::row<field<"discount", int>> const&) {
         return true;
     })).run();
#endif
}
