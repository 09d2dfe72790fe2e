#include "steps.hpp"

#include <penstock/zones.hpp>

namespace ps = penstock;

int main() try {
    auto const visits = ps::extract<visit>(ps::csv(ps::from_memory("at\n2024-07-01T10:00:00Z\n")));
    for (std::int64_t const hour : visits | local_hours("Europe/Paris")) fmt::print("{}\n", hour);
    return 0;
} catch (std::exception const& problem) {
    fmt::print(stderr, "{}\n", problem.what());
    return 1;
}
