cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(PENSTOCK_URL)
  include(FetchContent)
  FetchContent_Declare(penstock GIT_REPOSITORY ${PENSTOCK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(penstock)
else()
  find_package(penstock REQUIRED COMPONENTS zones)
endif()

add_executable(consumer main.cpp other.cpp)
target_link_libraries(consumer PRIVATE penstock::penstock penstock::zones)
