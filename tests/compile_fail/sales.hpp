#pragma once

#include <penstock/penstock.hpp>

namespace ps = penstock;
using ps::col;
using ps::field;

using sale = ps::row<field<"name", std::string>, field<"quantity", int>, field<"unit price", ps::decimal<2>>,
                     field<"discount", std::optional<int>>, field<"day", ps::date>>;

inline ps::pipeline<sale> sales() { return ps::extract<sale>(ps::csv("sales.csv")); }
