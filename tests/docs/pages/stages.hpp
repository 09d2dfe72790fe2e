#include "given.hpp"

using namespace given;
