# The flags of all parts, one to a line, for checks that call a compiler themselves.
get_property(parts DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY BUILDSYSTEM_TARGETS)
add_library(all_parts OBJECT EXCLUDE_FROM_ALL ../package/consumer/other.cpp)
target_link_libraries(all_parts PRIVATE ${parts})
set(includes "$<FILTER:$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:all_parts,INCLUDE_DIRECTORIES>>,EXCLUDE,^(/usr|${PROJECT_SOURCE_DIR})/include$>")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/flags.txt CONTENT
  "-I${PROJECT_SOURCE_DIR}/include\n$<$<BOOL:${includes}>:-isystem>$<JOIN:${includes},\n-isystem>\n-D$<JOIN:$<TARGET_PROPERTY:all_parts,COMPILE_DEFINITIONS>,\n-D>\n"
  CONDITION $<COMPILE_LANGUAGE:CXX>)

penstock_script_test(compile_errors check.py ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR}/flags.txt)
set_tests_properties(compile_errors PROPERTIES PROCESSORS 2)
