if(TARGET penstock::mail AND TARGET penstock::xlsx)
  penstock_tests(mail PARTS mail xlsx)
endif()
