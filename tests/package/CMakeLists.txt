foreach(way installed fetched)
  penstock_script_test(package_${way} check.py ${way} ${CMAKE_CXX_COMPILER})
endforeach()
