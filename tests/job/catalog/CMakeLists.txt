if(TARGET upload)
  penstock_script_test(example_upload upload.py $<TARGET_FILE:upload>)
endif()
