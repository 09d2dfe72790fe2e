// expect: script_needs_a_row_type | needs named columns
#include <penstock/penstock.hpp>

#include <vector>

namespace ps = penstock;

using number = ps::row<ps::field<"n", int>>;

void run(std::vector<number> const& rows) {
#ifdef MISTAKE
    (rows | ps::script<int>({"cat"}) | ps::write(ps::csv("out.csv"))).run();
#else
    (rows | ps::script<number>({"cat"}) | ps::write(ps::csv("out.csv"))).run();
#endif
}
