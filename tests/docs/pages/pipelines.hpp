#include "given.hpp"

using namespace given;

using report_row = ps::row<text<"name">>;
extern std::vector<ps::row<field<"x", int>>> const points;
extern sale const one_sale;
void use(sale const&);
