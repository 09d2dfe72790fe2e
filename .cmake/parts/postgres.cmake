penstock_find_library(libpq libpq-fe.h pq postgresql)
penstock_part(postgres penstock_found::libpq)
