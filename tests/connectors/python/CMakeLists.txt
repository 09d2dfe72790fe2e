set(suites python notebooks spark)
if(NOT (PENSTOCK_ALL_PYTHON AND TARGET penstock::python_job AND TARGET penstock::sqlite AND TARGET penstock::postgres))
  foreach(suite IN LISTS suites)
    penstock_skipped_test(${suite} "it needs pybind11 and the Python of tests/run --all")
  endforeach()
  return()
endif()

# A module takes long to compile, so the example and the tests' own are one library, which is then copied.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/python module)
target_sources(sales PRIVATE cases.cpp)
target_link_libraries(sales PRIVATE penstock::postgres)
set_target_properties(sales PROPERTIES UNITY_BUILD ON)
add_custom_target(python_modules ALL DEPENDS sales
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:sales> $<TARGET_FILE_DIR:sales>/cases.so)

foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND ${PENSTOCK_ALL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=$<TARGET_FILE_DIR:sales>:${PROJECT_SOURCE_DIR}/tests/support")
endforeach()

add_test(NAME python_compile_error COMMAND ${PENSTOCK_ALL_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/compile_fail/check.py
  ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR}/flags.txt ${CMAKE_CURRENT_SOURCE_DIR}/exposed_write.cpp)
