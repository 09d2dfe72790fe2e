// expect: needs_date_or_zone | time zone
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::derive<"y">(ps::year(to_instant(col<"day">, "UTC")))).run();
#else
    (sales() | ps::derive<"y">(ps::year(to_instant(col<"day">, "UTC"), "UTC"))).run();
#endif
}
