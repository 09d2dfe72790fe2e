if(NOT TARGET penstock::parquet OR NOT PENSTOCK_ALL_PYTHON)
  penstock_skipped_test(parquet "it needs Apache Arrow, pyarrow, Polars and DuckDB: use tests/run --all")
  return()
endif()

add_library(parquet_relay MODULE relay.cpp)
target_link_libraries(parquet_relay PRIVATE penstock::parquet)
target_compile_options(parquet_relay PRIVATE -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(parquet_relay PRIVATE -fsanitize=address,undefined)
add_test(NAME parquet COMMAND ${PENSTOCK_ALL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/sanitized.py
  ${CMAKE_CXX_COMPILER} $<TARGET_FILE:parquet_relay>)
set_tests_properties(parquet PROPERTIES TIMEOUT 600)
