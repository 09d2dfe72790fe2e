find_package(EXPAT 2.4 MODULE QUIET)
penstock_part(xml EXPAT::EXPAT)
