#include "given.hpp"

#include <penstock/tidy.hpp>

using namespace given;

extern ps::pipeline<ps::row<text<"email">>> const people;
