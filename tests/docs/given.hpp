#pragma once

#include <penstock/penstock.hpp>

#include <chrono>
#include <string>

/// What many pages of the manual take for granted.
namespace given {

namespace ps = penstock;
using ps::col;
using ps::field;
using namespace std::chrono_literals;

template <ps::label Name>
using text = field<Name, std::string>;

using sale = ps::row<text<"name">, text<"sku">, text<"category">, text<"region">, field<"quantity", int>,
                     field<"unit price", ps::decimal<2>>, field<"ext price", ps::decimal<2>>, field<"date", ps::date>>;

extern ps::pipeline<sale> const sales;

} // namespace given
