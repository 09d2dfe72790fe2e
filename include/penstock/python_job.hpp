#pragma once

// Jobs and the adapters as functions of a Python module. The CMake target is penstock::python_job.

#include <penstock/python.hpp>

#include <penstock/job/python/adapters.hpp>
#include <penstock/job/python/job.hpp>
