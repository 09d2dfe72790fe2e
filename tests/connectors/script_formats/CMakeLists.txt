if(TARGET penstock::json AND TARGET penstock::xlsx)
  penstock_tests(script_formats PARTS json xlsx)
endif()
