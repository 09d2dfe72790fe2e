// expect: duplicate_column | "quantity" | ps::as
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::group_by(ps::by<"name">, ps::sum<"quantity">, ps::max<"quantity">)).run();
#else
    (sales() | ps::group_by(ps::by<"name">, ps::sum<"quantity">, ps::as<"most">(ps::max<"quantity">))).run();
#endif
}
