// penstock-bench WORKLOAD DIR OUT runs one workload and prints its seconds; without arguments it lists them.

#include "workloads.hpp"

#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
    if (argc == 1) {
        for (auto const& [name, work] : bench::workloads()) fmt::print("{}\n", name);
        return 0;
    }
    if (argc != 4 || !bench::workloads().contains(argv[1])) {
        fmt::print(stderr, "usage: penstock-bench WORKLOAD DIR OUT\n");
        return 2;
    }
    auto const start = std::chrono::steady_clock::now();
    bench::workloads().at(argv[1])(argv[2], argv[3]);
    fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
