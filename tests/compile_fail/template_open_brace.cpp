// expect: malformed_template | "<b>{name</b>" | close each
#include "sales.hpp"

#include <penstock/job/templating.hpp>

void use() {
#ifdef MISTAKE
    (sales() | ps::render_html<"body", "<b>{name</b>">() | ps::write(ps::csv("out.csv"))).run();
#else
    (sales() | ps::render_html<"body", "<b>{name}</b>">() | ps::write(ps::csv("out.csv"))).run();
#endif
}
