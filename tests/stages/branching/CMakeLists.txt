penstock_tests(branching)
