#include "given.hpp"

#include <penstock/job.hpp>
#include <penstock/json.hpp>

using namespace given;

extern ps::pipeline<ps::row<field<"employees", std::int64_t>>> const companies;
