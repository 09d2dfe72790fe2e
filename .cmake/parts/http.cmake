find_package(CURL 7.88 QUIET)
find_package(simdjson CONFIG QUIET)
find_package(ZLIB QUIET)
penstock_part(http CURL::libcurl simdjson::simdjson ZLIB::ZLIB)
