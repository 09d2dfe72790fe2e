#pragma once

#include <penstock/penstock.hpp>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace bench {

namespace ps = penstock;
using ps::col;
using ps::field;

/// Reads its input from the folder `data` and writes the file `out`.
using workload = std::function<void(std::string const& data, std::string const& out)>;

inline std::map<std::string, workload>& workloads() {
    static std::map<std::string, workload> all;
    return all;
}

inline bool add(std::string const& name, workload work) { return workloads().emplace(name, std::move(work)).second; }

using pivot_input =
    ps::row<field<"Account Name", std::string>, field<"category", std::string>, field<"quantity", std::int64_t>,
            field<"unit price", double>, field<"ext price", double>, field<"date", ps::timestamp>>;

template <class Date>
using whole_sale = ps::row<field<"order id", std::int64_t>, field<"account number", std::int64_t>,
                           field<"Account Name", std::string>, field<"sku", std::string>,
                           field<"category", std::string>, field<"quantity", std::int64_t>, field<"unit price", double>,
                           field<"ext price", double>, field<"date", Date>, field<"note", std::optional<std::string>>>;

/// The options of the large_* workloads, whose limit tests/bench/large sets.
inline ps::run_options limited() {
    ps::run_options options;
    if (char const* const megabytes = std::getenv("PENSTOCK_MEMORY_MB"))
        options.memory_limit = std::stoul(megabytes) << 20;
    return options;
}

inline auto valid() { return ps::validate(col<"unit price"> > 10, col<"quantity"> > 0); }

inline auto report(std::string const& out) {
    return valid() |
           ps::pivot(ps::by<"Account Name">, ps::across<"category">, ps::sum<"ext price">, ps::sum<"quantity">,
                     ps::fill(0)) |
           ps::write(ps::csv(out));
}

} // namespace bench
