// expect: tidy_needs_text | quantity | only text can be tidied
#include "sales.hpp"

#include <penstock/tidy.hpp>

void use() {
#ifdef MISTAKE
    auto const job = sales() | ps::tidy<"quantity">;
#else
    auto const job = sales() | ps::tidy<"name">;
#endif
    job.run();
}
