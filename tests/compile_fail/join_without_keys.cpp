// expect: a join takes ps::on<keys>
#include "sales.hpp"

#include <penstock/stages/join.hpp>

using product = ps::row<field<"name", std::string>, field<"code", std::string>, field<"day", ps::date>>;

void use() {
    auto const products = ps::extract<product>(ps::csv("products.csv"));
#ifdef MISTAKE
    (sales() | ps::left_join(products, ps::by<"name", "day">) | ps::print()).run();
#else
    (sales() | ps::left_join(products, ps::on<"name", "day">) | ps::print()).run();
#endif
}
