#include "given.hpp"

#include <penstock/parquet.hpp>

using namespace given;
