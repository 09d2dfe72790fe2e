penstock_find_library(utf8proc utf8proc.h utf8proc)
penstock_part(tidy penstock_found::utf8proc)
