if(TARGET penstock::sqlite)
    penstock_tests(reshape PARTS sqlite)
endif()
