if(TARGET penstock::sqlite AND TARGET penstock::postgres AND TARGET penstock::odbc)
  penstock_tests(sql PARTS sqlite postgres odbc)
endif()
