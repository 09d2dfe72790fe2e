find_package(CLI11 2.1 CONFIG QUIET)
find_package(simdjson CONFIG QUIET)
penstock_part(job CLI11::CLI11 simdjson::simdjson)
