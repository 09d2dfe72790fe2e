// Turns long rows into one wide row. The keys are declared, so the new columns are checked at compile time.
#include <penstock/penstock.hpp>

#include <iostream>
#include <string>
#include <vector>

namespace ps = penstock;
using ps::field;

using channel = ps::row<field<"Color", std::string>, field<"RGBColor", std::string>, field<"RGBValue", int>>;

int main() try {
    std::vector<channel> const channels = {
        {"darkorchid", "red", 153}, {"darkorchid", "green", 50}, {"darkorchid", "blue", 204}};

    auto const wide = channels |
                      ps::pivot(ps::by<"Color">, ps::across<"RGBColor", "blue", "green", "red">, ps::only<"RGBValue">) |
                      ps::write(ps::csv(ps::standard_output));
    wide.run();
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
