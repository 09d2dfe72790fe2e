// expect: no_such_column | "nmae"
#include "sales.hpp"

#include <penstock/stages/distinct.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::distinct<"nmae">).run();
#else
    (sales() | ps::distinct<"name">).run();
#endif
}
