// expect: output_does_not_fit_input | <int,
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    auto const steps = ps::transform([](std::string const& s) { return std::stoi(s); }) |
                       ps::transform([](std::string const& s) { return s; });
    steps(std::string("1"));
#else
    auto const steps = ps::transform([](std::string const& s) { return std::stoi(s); }) |
                       ps::transform([](int n) { return std::to_string(n); });
    steps(std::string("1"));
#endif
}
