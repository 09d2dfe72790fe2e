// expect: no_such_column | quantty | quantity
#include "sales.hpp"

#include <penstock/stages/window.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::window(ps::by<"name">, ps::as<"before">(ps::lag<"quantty">))).run();
#else
    (sales() | ps::window(ps::by<"name">, ps::as<"before">(ps::lag<"quantity">))).run();
#endif
}
