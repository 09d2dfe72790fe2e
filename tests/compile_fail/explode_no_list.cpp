// expect: explode needs a column that is a std::vector | "account"
#include <penstock/penstock.hpp>

namespace ps = penstock;
using ps::field;

using order = ps::row<field<"account", ps::row<field<"name", std::string>>>, field<"items", std::vector<int>>>;

void use() {
    auto const orders = ps::extract<order>(ps::csv("orders.csv"));
#ifdef MISTAKE
    auto const items = orders | ps::explode<"account">;
#else
    auto const items = orders | ps::explode<"items">;
#endif
    static_cast<void>(items);
}
