#pragma once

// Arrow's C stream interface, in both directions. It needs no library; the CMake target is penstock::arrow.

#include <penstock/penstock.hpp>

#include <penstock/formats/arrow/reader.hpp>
#include <penstock/formats/arrow/run.hpp>
#include <penstock/formats/arrow/table.hpp>
