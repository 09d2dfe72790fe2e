// expect: callable_would_change_its_input
#include "sales.hpp"

void use() {
#ifdef MISTAKE
    (sales() | ps::transform([](sale& r) { return r; })).run();
#else
    (sales() | ps::transform([](sale r) { return r; })).run();
#endif
}
