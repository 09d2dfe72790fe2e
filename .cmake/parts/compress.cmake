find_package(ZLIB QUIET)
penstock_find_library(zstd zstd.h zstd)
penstock_part(compress ZLIB::ZLIB penstock_found::zstd)
