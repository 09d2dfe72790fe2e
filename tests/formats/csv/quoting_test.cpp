#include "support/test.hpp"

namespace test::csv_quoting {

TEST_CASE("Quotes at any place in a long field are halved when read and doubled when written") {
    std::mt19937 next(3); // NOLINT(cert-msc51-cpp)
    vector<string> values;
    string text = "v,skipped\n";
    for (std::size_t size = 0; size < 600; ++size) {
        string& value = values.emplace_back("\n");
        string field = "\"\n";
        while (value.size() < size / 3) {
            value += "\"\"a,\nbbbbbbbbbbbbbbbb"[next() % (1 + size % 20)];
            field.append(value.back() == '"' ? 2 : 1, value.back());
        }
        text += fmt::format("{0}\",{0}\"\n", field);
    }
    for (ps::run_options schedule : schedules()) {
        schedule.morsel_size *= 20;
        CHECK((to_csv(from_csv<ps::untyped>(text), schedule) == text));
    }
    vector<string> read;
    for (auto const& each : from_csv<ps::row<ps::field<"v", string>>>(text)) read.emplace_back(each[ps::col<"v">]);
    CHECK((read == values));
}

TEST_CASE("A quote that stands alone is found at any place in a long field") {
    for (std::size_t at = 60; at < 132; ++at) {
        string const text = "v\n\"" + string(at, 'a') + "\"\"\"x\"\n";
        CHECK_THAT(error_of([&] { return to_csv(from_csv<ps::untyped>(text)); }), has("after its closing quote"));
    }
}

} // namespace test::csv_quoting
