if(TARGET penstock::http AND TARGET penstock::json)
  penstock_tests(http PARTS http json)
endif()
