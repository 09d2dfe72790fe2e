#include "given.hpp"

#include <penstock/json.hpp>

using namespace given;

using total = ps::row<text<"category">, field<"quantity", int>>;
extern ps::pipeline<total> const totals;
