#include "sales.hpp"

namespace bench {
namespace {

bool const row_stages_added =
    add_stages("filter", ps::filter(col<"category"> == "Shirt" && col<"quantity"> > 10)) &&
    add_stages<"sku", "quantity">("select", ps::rename<"sku", "item">) &&
    add_stages<"ext price", "unit price">("arithmetic", ps::derive<"net">(col<"ext price"> / 1.19 - col<"unit price">) |
                                                            ps::select<"net">) &&
    add_stages<"Account Name">("upper", ps::update<"Account Name">(ps::upper(col<"Account Name">)) |
                                            ps::select<"Account Name">) &&
    add_stages<"Account Name">("replace_text", ps::derive<"name">(ps::replace_text(col<"Account Name">, "an", "AN")) |
                                                   ps::select<"name">) &&
    add_stages<"Account Name", "order id">("contains", ps::filter(ps::contains(col<"Account Name">, "ranlo")) |
                                                           ps::select<"order id">) &&
    add_stages<"sku", "order id">("matches",
                                  ps::filter(ps::matches(col<"sku">, R"(S-\d*[05])")) | ps::select<"order id">) &&
    add("calendar",
        [](text data, text out) {
            (ps::extract<ps::row<field<"date", std::string>>>(ps::csv(data + "/sales.csv")) |
             ps::cast<"date", ps::timestamp>({}, ps::discard) | ps::derive<"month">(ps::month(col<"date">)) |
             ps::derive<"weekday">(ps::weekday(col<"date">)) | ps::write(ps::csv(out)))
                .run();
        }) &&
    add_stages<"note">("fill_null", ps::fill_null<"note">("none")) &&
    add_stages<"order id", "note">("fill_down", ps::fill_down<"note">) &&
    add_stages<"category">("map_values",
                           ps::map_values<"category">({{"Shirt", "top"}, {"Hat", "head"}}, ps::otherwise("other"))) &&
    add_stages<"sku">("split", ps::split<"sku", "letter", "number">("-")) &&
    add_stages<"sku">("explode", ps::split<"sku">("-") | ps::explode<"sku">) &&
    add_stages<"order id", "unit price", "ext price">(
        "unpivot", ps::unpivot<"unit price", "ext price">(ps::into<"name", "value">)) &&
    add_stages<"sku">("number_rows", ps::number_rows<"n">);

} // namespace
} // namespace bench
