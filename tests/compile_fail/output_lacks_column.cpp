// expect: no_such_column | total
#include "sales.hpp"

#include <penstock/job/ports/context.hpp>

#ifdef MISTAKE
using wanted = ps::row<ps::field<"total", std::string>>;
#else
using wanted = ps::row<ps::field<"name", std::string>>;
#endif

void use() {
    ps::job_context const run({});
    (sales() | run.write(ps::output_port<wanted>{"out"})).run();
}
