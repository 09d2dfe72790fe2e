penstock_find_library(isal isa-l/igzip_lib.h isal)
penstock_find_library(zstd zstd.h zstd)
penstock_part(compress penstock_found::isal penstock_found::zstd)
