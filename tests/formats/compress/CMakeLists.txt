if(TARGET penstock::compress)
  penstock_tests(compress PARTS compress lines)
endif()
