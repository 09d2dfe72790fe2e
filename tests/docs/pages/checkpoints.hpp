#include "given.hpp"

#include <penstock/job.hpp>

using namespace given;
