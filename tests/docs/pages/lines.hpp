#include "given.hpp"

#include <penstock/lines.hpp>

using namespace given;
