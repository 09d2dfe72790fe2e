#include "given.hpp"

#include <penstock/xlsx.hpp>

using namespace given;
