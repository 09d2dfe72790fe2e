find_package(simdjson CONFIG QUIET)
penstock_part(json simdjson::simdjson)
