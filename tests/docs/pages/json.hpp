#include "given.hpp"

#include <penstock/json.hpp>

using namespace given;
