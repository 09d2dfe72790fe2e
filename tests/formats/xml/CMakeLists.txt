if(TARGET penstock::xml)
  penstock_tests(xml PARTS xml)
endif()
