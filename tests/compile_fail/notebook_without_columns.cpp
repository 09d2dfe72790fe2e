// expect: notebook_needs_a_row_type | needs named columns
#include <penstock/notebook.hpp>

#include <vector>

namespace ps = penstock;
using total = ps::row<ps::field<"total", int>>;

void run() {
#ifdef MISTAKE
    (std::vector<total>() | ps::notebook<int>("totals.ipynb")).run();
#else
    (std::vector<total>() | ps::notebook<total>("totals.ipynb")).run();
#endif
}
