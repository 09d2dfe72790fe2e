if(TARGET reconcile)
  penstock_script_test(example_reconcile reconcile.py $<TARGET_FILE:reconcile>)
endif()
