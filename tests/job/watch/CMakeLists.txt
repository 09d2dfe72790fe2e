if(TARGET penstock::sqlite)
  penstock_tests(watch PARTS sqlite)
endif()
