penstock_tests(faults PARTS compress http json mail odbc postgres sqlite xlsx)
