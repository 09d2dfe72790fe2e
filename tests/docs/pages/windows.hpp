#include "given.hpp"

using namespace given;

extern ps::pipeline<ps::row<text<"account">, field<"amount", ps::decimal<2>>, field<"day", ps::date>>> const payments;
