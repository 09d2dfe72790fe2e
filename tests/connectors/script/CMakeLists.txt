penstock_tests(script)
