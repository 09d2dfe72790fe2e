if(TARGET penstock::sqlite)
  penstock_tests(groups PARTS sqlite)
endif()
