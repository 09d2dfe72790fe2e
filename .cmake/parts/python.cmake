# Python is looked for only where pybind11 is, since that takes a while.
find_path(PENSTOCK_pybind11_INCLUDE_DIR pybind11/pybind11.h)
if(NOT TARGET pybind11::module AND (PENSTOCK_pybind11_INCLUDE_DIR OR pybind11_DIR))
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    find_package(pybind11 2.10 CONFIG QUIET)
  endif()
endif()
penstock_part(python pybind11::module)
