penstock_tests(all_formats PARTS json lines xlsx xml)
