// expect: fragment_gives_another_type
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    ps::fragment<sale, int> const names = ps::transform(col<"name">);
#else
    ps::fragment<sale, std::string> const names = ps::transform(col<"name">);
#endif
}
