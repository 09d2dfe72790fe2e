#pragma once

// Stages as functions of a Python module, which also run on Spark. The CMake target is penstock::python.

// Python wants its header before the system's.
#include <pybind11/pybind11.h>

#include <penstock/arrow.hpp>
#include <penstock/connectors/python/fragment.hpp>
