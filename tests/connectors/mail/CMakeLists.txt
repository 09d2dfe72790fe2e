if(TARGET penstock::mail)
  penstock_tests(mail PARTS mail)
endif()
