// expect: both_sides_have_column | "day" | ps::rename or ps::drop one
#include "sales.hpp"

#include <penstock/stages/join.hpp>

using product = ps::row<field<"name", std::string>, field<"code", std::string>, field<"day", ps::date>>;

void use() {
    auto const products = ps::extract<product>(ps::csv("products.csv"));
#ifdef MISTAKE
    (sales() | ps::join(products, ps::on<"name">) | ps::print()).run();
#else
    (sales() | ps::join(products, ps::on<"name", "day">) | ps::print()).run();
#endif
}
