#include "given.hpp"

#include <penstock/job.hpp>

using namespace given;

extern ps::pipeline<ps::row<text<"company">, field<"employees", int>, field<"revenue", double>>> const companies;
