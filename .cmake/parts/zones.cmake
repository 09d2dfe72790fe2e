find_package(date CONFIG QUIET)
penstock_part(zones date::date-tz)
