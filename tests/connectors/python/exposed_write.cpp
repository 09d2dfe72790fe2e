// expect: exposed_stages_end_in_a_sink | leave out ps::write
#include <penstock/python.hpp>

namespace ps = penstock;
using total = ps::row<ps::field<"total", int>>;

void add_to(pybind11::module_ const& module) {
#ifdef MISTAKE
    ps::expose<total>(module, "first", ps::take(1) | ps::write(ps::csv("first.csv")));
#else
    ps::expose<total>(module, "first", ps::take(1));
#endif
}
