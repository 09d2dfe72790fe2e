#include "given.hpp"

using namespace given;

extern ps::pipeline<ps::row<field<"order id", int>, field<"sku", std::optional<std::string>>, field<"quantity", int>,
                            text<"country">, text<"zip">>> const orders;
