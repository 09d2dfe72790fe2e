if(TARGET penstock::json)
  penstock_tests(plugins PARTS json)
endif()
