// expect: join_keys_differ_in_type | "quantity" | "code"
#include "sales.hpp"

#include <penstock/stages/join.hpp>

using product = ps::row<field<"name", std::string>, field<"code", std::string>, field<"day", ps::date>>;

void use() {
    auto const products = ps::extract<product>(ps::csv("products.csv"));
#ifdef MISTAKE
    (sales() | ps::semi_join(products, ps::on<"quantity">, ps::right_on<"code">) | ps::print()).run();
#else
    (sales() | ps::semi_join(products, ps::on<"name">, ps::right_on<"code">) | ps::print()).run();
#endif
}
