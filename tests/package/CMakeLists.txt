foreach(way installed fetched)
  penstock_script_test(package_${way} check.py ${way} ${CMAKE_CXX_COMPILER})
  set_tests_properties(package_${way} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/docs)
endforeach()
