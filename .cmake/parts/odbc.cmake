penstock_find_library(odbc sqlext.h odbc)
penstock_part(odbc penstock_found::odbc)
