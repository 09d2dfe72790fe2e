if(PENSTOCK_EXAMPLES)
  penstock_script_test(example_colors prints.py $<TARGET_FILE:colors> "Color,blue,green,red" "darkorchid,204,50,153")
  penstock_script_test(example_extending prints.py $<TARGET_FILE:extending>
    "parity: even" "count: 683" "n: 4094" "parity: odd" "count: 683" "n: 4095")
  penstock_script_test(example_typed_steps prints.py $<TARGET_FILE:typed_steps>
    "called: 1" "piped: 7" "piped: 42" "piped: -3")
endif()
if(TARGET sales_report)
  foreach(case default csv corpus servers)
    penstock_script_test(example_sales_report_${case} sales_report.py $<TARGET_FILE:sales_report> ${case})
  endforeach()
endif()
