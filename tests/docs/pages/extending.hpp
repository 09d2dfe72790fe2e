#include "given.hpp"

using namespace given;

enum class size : std::uint8_t { small, large };
struct sku {
    std::string code;
};
