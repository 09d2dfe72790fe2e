#include "support/test.hpp"

#include <penstock/zones.hpp>

namespace test::zones {

TEST_CASE("the machine's own zone cannot be named") {
    CHECK(error_of([] { return ps::zone("localtime"); }) == R"(there is no time zone "localtime")");
}

TEST_CASE("a zone keeps to its last rule after its table ends") {
    // Morocco's table lists a change for each Ramadan, and no rule follows it.
    ps::zone const morocco("Africa/Casablanca");
    std::set<int64_t> offsets;
    for (int64_t week = 0; week < 52 * 12; ++week) {
        auto const moment = ps::instant::from_micros((4'102'444'800 + week * 7 * 86'400) * 1'000'000); // From 2100.
        offsets.insert(morocco.local(moment).micros() - moment.micros());
    }
    CHECK(offsets.size() == 1);
}

} // namespace test::zones
