if(TARGET penstock::json)
  penstock_tests(json PARTS json)
endif()
