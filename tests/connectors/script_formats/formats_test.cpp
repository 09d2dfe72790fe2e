#include "support/test.hpp"

#include <penstock/json.hpp>
#include <penstock/xlsx.hpp>

namespace test::script_formats {

using tagged = row<field<"id", int64_t>, field<"tags", vector<string>>>;

string const table = "id,tags\n1,[]\n2,\"[\"\"a\"\",\"\"b\"\"]\"\n3,[]\n";

string through(ps::command const& program, ps::script_options const& options, string const& text = table) {
    return to_csv(from_csv<tagged>(text) | ps::script<tagged>(program, options));
}

TEST_CASE("a script takes a JSON document and prints JSON Lines") {
    auto const program =
        ps::inline_script({PYTHON}, "import json, sys\nfor row in json.load(sys.stdin): print(json.dumps(row))");
    for (std::size_t const rows : {0, 2}) {
        ps::script_options const options{.receive = ps::jsonl(), .rows_per_process = rows, .send = ps::json()};
        CHECK(through(program, options) == table);
        CHECK(through(program, options, "id,tags\n") == "id,tags\n");
    }
}

TEST_CASE("a format that is no stream goes through a script too") {
    for (std::size_t const rows : {0, 2})
        CHECK(through({"cat"}, {.receive = ps::xlsx(), .rows_per_process = rows, .send = ps::xlsx()}) == table);
}

} // namespace test::script_formats
