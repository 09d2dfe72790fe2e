if(TARGET penstock::lines)
  penstock_tests(lines PARTS lines)
endif()
