#include "given.hpp"

#include <penstock/xml.hpp>

using namespace given;
