// expect: no_such_column | "nam"
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    ps::select<"nam">(sale{});
#else
    ps::select<"name">(sale{});
#endif
}
