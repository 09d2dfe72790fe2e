if(TARGET penstock::sqlite AND TARGET penstock::json)
  penstock_tests(branching PARTS sqlite json)
endif()
