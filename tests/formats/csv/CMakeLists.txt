penstock_tests(csv)
