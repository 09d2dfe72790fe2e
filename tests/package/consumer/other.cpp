#include "steps.hpp"

namespace ps = penstock;

ps::fragment<visit, std::int64_t> local_hours(ps::zone const& where) {
    return ps::transform(ps::hour(ps::col<"at">, where));
}
