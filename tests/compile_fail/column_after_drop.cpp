// expect: no_such_column | "quantity" | dropped
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    for (auto const& r : sales() | ps::drop<"quantity"> | ps::filter(col<"quantity"> > 0)) static_cast<void>(r);
#else
    for (auto const& r : sales() | ps::filter(col<"quantity"> > 0) | ps::drop<"quantity">) static_cast<void>(r);
#endif
}
