#include "given.hpp"

#include <penstock/job.hpp>
#include <penstock/sqlite.hpp>

using namespace given;

extern ps::catalog tables;
