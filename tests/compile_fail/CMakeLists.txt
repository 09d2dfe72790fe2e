# Two units that each include the header of every part.
get_property(parts DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM parts penstock-runtime)
list(TRANSFORM parts REPLACE "^penstock_(.*)" "#include <penstock/\\1.hpp>\n" OUTPUT_VARIABLE headers)
string(JOIN "" headers ${headers})
file(CONFIGURE OUTPUT first.cpp CONTENT "${headers}int main() {}\n")
file(CONFIGURE OUTPUT second.cpp CONTENT "${headers}")
add_executable(two_units EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/first.cpp ${CMAKE_CURRENT_BINARY_DIR}/second.cpp)
set_target_properties(two_units PROPERTIES UNITY_BUILD OFF)
target_link_libraries(two_units PRIVATE ${parts})

# Its flags, one to a line, for checks that call a compiler themselves.
set(includes "$<FILTER:$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:two_units,INCLUDE_DIRECTORIES>>,EXCLUDE,^(/usr|${PROJECT_SOURCE_DIR})/include$>")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/flags.txt CONTENT
  "-I${PROJECT_SOURCE_DIR}/include\n$<$<BOOL:${includes}>:-isystem>$<JOIN:${includes},\n-isystem>\n-D$<JOIN:$<TARGET_PROPERTY:two_units,COMPILE_DEFINITIONS>,\n-D>\n"
  CONDITION $<COMPILE_LANGUAGE:CXX>)

penstock_script_test(compile_errors check.py ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR}/flags.txt)
set_tests_properties(compile_errors PROPERTIES PROCESSORS 2)
