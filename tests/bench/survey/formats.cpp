#include "sales.hpp"

#include <penstock/compress.hpp>
#include <penstock/json.hpp>
#include <penstock/lines.hpp>
#include <penstock/xml.hpp>

namespace bench {
namespace {

template <class Source>
void copy_to_csv(Source const& from, text out) {
    (ps::extract<plain_sale>(from) | ps::write(ps::csv(out))).run();
}

using logged = ps::row<field<"order id", std::int64_t>, field<"sku", std::string>, field<"quantity", std::int64_t>>;

bool const formats_added =
    add("write_csv", [](text data, text out) { (sales(data) | ps::write(ps::csv(out))).run(); }) &&
    add("write_jsonl", [](text data, text out) { (sales(data) | ps::write(ps::jsonl(out))).run(); }) &&
    add("write_json", [](text data, text out) { (sales(data) | ps::write(ps::json(out))).run(); }) &&
    add("write_xml", [](text data, text out) { (sales(data) | ps::write(ps::xml(out))).run(); }) &&
    add("read_jsonl", [](text data, text out) { copy_to_csv(ps::jsonl(data + "/sales.jsonl"), out); }) &&
    add("read_json", [](text data, text out) { copy_to_csv(ps::json(data + "/sales.json"), out); }) &&
    add("read_xml",
        [](text data, text out) {
            using item = ps::row<field<"sku", std::string>, field<"quantity", std::int64_t>>;
            (ps::extract<item>(ps::xml(data + "/sales.xml")) | ps::write(ps::csv(out))).run();
        }) &&
    add("read_lines", [](text data, text out) {
        auto const log = ps::lines(data + "/sales.log", {.pattern = R"(order (\d+): sold (\S+) x (-?\d+))"});
        (ps::extract<logged>(log) | ps::write(ps::csv(out))).run();
    });

} // namespace
} // namespace bench
