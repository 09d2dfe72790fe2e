if(TARGET penstock::sqlite)
    penstock_tests(order PARTS sqlite)
endif()
