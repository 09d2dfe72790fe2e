#pragma once

#include <penstock/value/error.hpp>

namespace penstock {

/// The exit status of a program that ends with an `error`. Any other exception gives 1.
constexpr int exit_code(cause why) {
    switch (why) {
    case cause::usage: return 2;
    case cause::data: return 3;
    case cause::outside: return 4;
    case cause::undelivered: return 5;
    case cause::interrupted: return 130;
    }
    return 1;
}

} // namespace penstock
