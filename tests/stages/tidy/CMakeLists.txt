if(TARGET penstock::tidy)
  penstock_tests(tidy PARTS tidy)
endif()
