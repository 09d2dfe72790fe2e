#include "given.hpp"

#include <penstock/json.hpp>
#include <penstock/sqlite.hpp>
#include <penstock/xlsx.hpp>

using namespace given;

extern ps::pipeline<ps::row<text<"sku">, text<"maker">>> const products;
extern ps::pipeline<sale> const earlier;
extern ps::pipeline<ps::row<field<"date", ps::date>, field<"rate", double>>> const rates;
extern ps::database const shop;
