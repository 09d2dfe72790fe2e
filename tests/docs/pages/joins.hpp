#include "given.hpp"

using namespace given;

using product = ps::row<text<"sku">, text<"maker">>;
extern ps::pipeline<ps::row<text<"area">, text<"manager">>> const staff;
extern ps::pipeline<ps::row<text<"region">, field<"date", ps::date>, field<"rate", double>>> const rates;
extern ps::pipeline<ps::row<field<"amount", ps::decimal<2>>, field<"date", ps::date>>> const bank;
extern ps::pipeline<ps::row<field<"amount", ps::decimal<2>>, field<"booked", ps::date>>> const ledger;
