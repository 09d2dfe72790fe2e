#include "given.hpp"

using namespace given;

using code_and_name = ps::row<text<"code">, text<"name">>;
extern ps::pipeline<ps::row<text<"name">, text<"tags">>> const people;
extern ps::pipeline<ps::row<text<"sku">, field<"jan", int>, field<"feb", int>, field<"mar", int>>> const budget;
