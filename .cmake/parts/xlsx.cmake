# Debian's CMake package for libzip fails unless its tools are installed too.
penstock_find_library(zip zip.h zip)
penstock_find_library(xlsxwriter xlsxwriter.h xlsxwriter)
penstock_part(xlsx penstock_found::zip penstock_found::xlsxwriter)
