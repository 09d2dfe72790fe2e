penstock_tests(arrow PARTS arrow)
