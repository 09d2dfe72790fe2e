// Stages compose without a source, and each one's input is checked against the output of the one before.
#include <penstock/penstock.hpp>

#include <iostream>
#include <string>
#include <vector>

namespace ps = penstock;

int main() try {
    // With the two swapped, a call on a string does not compile.
    auto const round_trip = ps::transform([](std::string const& text) { return std::stoi(text); }) |
                            ps::transform([](int number) { return std::to_string(number); });

    std::string const one = round_trip(std::string{"1"});
    fmt::print("called: {}\n", one);

    std::vector<std::string> const texts = {"007", "+42", "-3"};
    for (std::string const& text : texts | round_trip) fmt::print("piped: {}\n", text);
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
