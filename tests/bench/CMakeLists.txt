# Built as a user would build it: -O2, and no flag for this processor. tests/bench/run asks for it by name.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(penstock-bench EXCLUDE_FROM_ALL ${sources})
set_target_properties(penstock-bench PROPERTIES UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(penstock-bench PRIVATE -O2 -Werror)
foreach(source IN LISTS sources)
  penstock_parts_of(${source} parts)
  target_link_libraries(penstock-bench PRIVATE ${parts})
endforeach()
