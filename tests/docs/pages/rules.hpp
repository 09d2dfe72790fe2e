#include "given.hpp"

#include <penstock/job.hpp>

using namespace given;

using employee = ps::row<field<"empno", int>, text<"job">>;
