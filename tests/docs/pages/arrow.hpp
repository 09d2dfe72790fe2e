#include "given.hpp"

#include <penstock/arrow.hpp>

using namespace given;
