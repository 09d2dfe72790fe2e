#include "given.hpp"

using namespace given;

extern ps::pipeline<sale> const orders;
