#include "workloads.hpp"

#include <penstock/json.hpp>

#include <vector>

namespace bench {
namespace {

void jsonl_pivot(std::string const& data, std::string const& out) {
    (ps::extract<pivot_input>(ps::jsonl(data + "/sales.jsonl")) | report(out)).run({.bad_rows = ps::discard});
}

using item = ps::row<field<"category", std::string>, field<"quantity", std::int64_t>, field<"unit price", double>,
                     field<"ext price", double>>;
using order =
    ps::row<field<"date", ps::timestamp>, field<"account.name", std::string>, field<"items", std::vector<item>>>;

void json_pivot(std::string const& data, std::string const& out) {
    (ps::extract<order>(ps::json(data + "/orders.json", {.records = "orders"})) | ps::explode<"items"> |
     ps::unnest<"items"> | ps::rename<"account.name", "Account Name"> | report(out))
        .run({.bad_rows = ps::discard});
}

bool const added = add("jsonl_pivot", jsonl_pivot) && add("json_pivot", json_pivot);

} // namespace
} // namespace bench
