find_package(CURL 7.88 QUIET)
penstock_part(mail CURL::libcurl)
