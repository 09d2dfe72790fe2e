#include "given.hpp"

#include <penstock/json.hpp>

using namespace given;

extern ps::fragment<sale, sale> const add_vat;
extern std::vector<sale> const corrections;
