// expect: unnest needs a column that is a row or struct | "items"
#include <penstock/penstock.hpp>

namespace ps = penstock;
using ps::field;

using order = ps::row<field<"account", ps::row<field<"name", std::string>>>, field<"items", std::vector<int>>>;

void use() {
    auto const orders = ps::extract<order>(ps::csv("orders.csv"));
#ifdef MISTAKE
    auto const flat = orders | ps::unnest<"items">;
#else
    auto const flat = orders | ps::unnest<"account">;
#endif
    static_cast<void>(flat);
}
