if(TARGET company_size)
  penstock_script_test(example_company_size company_size.py $<TARGET_FILE:company_size>)
endif()
