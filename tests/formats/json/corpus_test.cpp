#include "support.hpp"

namespace test::json_corpus {

TEST_CASE("every valid text of JSONTestSuite is accepted, wherever it stands", "[corpus]") {
    using one = row<field<"n", int>>;
    int count = 0;
    for (auto const& entry : std::filesystem::directory_iterator(corpus("json-test-suite/test_parsing"))) {
        CAPTURE(entry.path());
        string const value = contents(entry.path());
        // Before and after the records, in one that takes the fast path, and in one that simdjson reads.
        string const text = fmt::format(R"({{"a":{0},"r":[{{"x":{0},"n":1}},{{"\u0078":{0},"n":2}}],"z":{0}}})", value);
        CHECK(outcome<one>("in.json", text, unsampled("r")) == "{\"n\":1}\n{\"n\":2}\n");
        string const written = to_jsonl(from_json<ps::untyped>("in.json", "{\"x\":" + value + '}'));
        CHECK(to_jsonl(from_json<ps::untyped>("in.jsonl", written)) == written);
        ++count;
    }
    CHECK(count == 95);
}

TEST_CASE("the earthquakes read as their source describes them", "[corpus]") {
    using quake = row<field<"id", string>, field<"properties.mag", double>, field<"properties.time", ps::instant>,
                      field<"properties.felt", optional<int>>, field<"geometry.coordinates", vector<double>>>;
    auto const quakes = ps::extract<quake>(
        ps::json(corpus("real-world/earthquakes.json"),
                 {.columns = {{.epoch = ps::epoch::milliseconds, .name = "properties.time"}}, .records = "features"}));
    string const lines = to_jsonl(quakes);
    CHECK(lines.starts_with(R"({"id":"ci37868143","properties.mag":2.0,"properties.time":"2018-02-07T01:26:13.84Z",)"
                            R"("properties.felt":null,"geometry.coordinates":[-118.6671667,34.4945,26.49]})"));
    int count = 0;
    int unfelt = 0;
    for (quake const& each : quakes) {
        ++count;
        unfelt += each[col<"properties.felt">] ? 0 : 1;
    }
    CHECK(count == 1707);
    CHECK(unfelt == 1580);
}

} // namespace test::json_corpus
