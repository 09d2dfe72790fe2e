#include "given.hpp"

using namespace given;

using product = ps::row<text<"sku">, text<"name">, field<"price", ps::decimal<2>>, field<"exported at", ps::date>>;
