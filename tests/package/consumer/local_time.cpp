// Needs the library of a second part.

#include <penstock/zones.hpp>

#include <exception>
#include <iostream>

namespace ps = penstock;

int main() try {
    auto const moment = ps::instant::utc(ps::timestamp(2024, 7, 1, 10));
    fmt::print("{}\n", ps::zone("Europe/Paris").local(moment));
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
