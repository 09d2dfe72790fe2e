#include "given.hpp"

using namespace given;

using sale = ps::row<text<"Account Name">, text<"category">, field<"quantity", int>,
                     field<"unit price", ps::decimal<2>>, field<"ext price", ps::decimal<2>>>;
