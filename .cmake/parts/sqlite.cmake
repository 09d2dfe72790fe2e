penstock_find_library(sqlite3 sqlite3.h sqlite3)
penstock_part(sqlite penstock_found::sqlite3)
