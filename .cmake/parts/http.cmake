find_package(CURL 7.88 QUIET)
find_package(simdjson CONFIG QUIET)
penstock_find_library(isal isa-l/igzip_lib.h isal)
penstock_part(http CURL::libcurl simdjson::simdjson penstock_found::isal)
