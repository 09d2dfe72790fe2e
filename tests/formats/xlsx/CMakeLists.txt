if(TARGET penstock::xlsx)
  penstock_tests(xlsx PARTS xlsx)
endif()
