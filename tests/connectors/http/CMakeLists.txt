if(TARGET penstock::http)
  penstock_tests(http PARTS http)
endif()
