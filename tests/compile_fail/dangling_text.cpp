// expect: borrowed_text_would_dangle | std::string
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::transform([](auto const& r) { return std::pair(r[col<"name">], 1); })).run();
#else
    (sales() | ps::transform([](auto const& r) { return std::pair(std::string(r[col<"name">]), 1); })).run();
#endif
}
