// expect: not_a_stage | range adaptor
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    auto const first = ps::select<"name"> | ranges::views::take(1);
    (sales() | first).run();
#else
    auto const first = ps::select<"name"> | ps::take(1);
    (sales() | first).run();
#endif
}
