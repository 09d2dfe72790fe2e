#pragma once

// A Jupyter notebook as a stage. It links nothing; the CMake target is penstock::notebook.

#include <penstock/penstock.hpp>

#include <penstock/job/notebook/stage.hpp>
