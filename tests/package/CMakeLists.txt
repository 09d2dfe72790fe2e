foreach(way installed fetched)
  penstock_script_test(package_${way} check.py ${way} ${CMAKE_CXX_COMPILER})
  set_tests_properties(package_${way} PROPERTIES COST 100 ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/docs)
endforeach()
