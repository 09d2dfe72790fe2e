#include "sales.hpp"

namespace bench {
namespace {

bool const row_stages_added =
    add_stages("filter", ps::filter(col<"category"> == "Shirt" && col<"quantity"> > 10)) &&
    add_stages("select", ps::select<"sku", "quantity"> | ps::rename<"sku", "item">) &&
    add_stages("arithmetic", ps::derive<"net">(col<"ext price"> / 1.19 - col<"unit price">) | ps::select<"net">) &&
    add_stages("upper", ps::update<"Account Name">(ps::upper(col<"Account Name">)) | ps::select<"Account Name">) &&
    add_stages("replace_text",
               ps::derive<"name">(ps::replace_text(col<"Account Name">, "an", "AN")) | ps::select<"name">) &&
    add_stages("contains", ps::filter(ps::contains(col<"Account Name">, "ranlo")) | ps::select<"order id">) &&
    add_stages("matches", ps::filter(ps::matches(col<"sku">, R"(S-\d*[05])")) | ps::select<"order id">) &&
    add("calendar",
        [](text data, text out) {
            (sales(data) | ps::select<"date"> | ps::cast<"date", ps::timestamp>({}, ps::discard) |
             ps::derive<"month">(ps::month(col<"date">)) | ps::derive<"weekday">(ps::weekday(col<"date">)) |
             ps::write(ps::csv(out)))
                .run();
        }) &&
    add_stages("fill_null", ps::select<"note"> | ps::fill_null<"note">("none")) &&
    add_stages("fill_down", ps::select<"order id", "note"> | ps::fill_down<"note">) &&
    add_stages("map_values", ps::select<"category"> | ps::map_values<"category">({{"Shirt", "top"}, {"Hat", "head"}},
                                                                                 ps::otherwise("other"))) &&
    add_stages("split", ps::select<"sku"> | ps::split<"sku", "letter", "number">("-")) &&
    add_stages("explode", ps::select<"sku"> | ps::split<"sku">("-") | ps::explode<"sku">) &&
    add_stages("unpivot", ps::select<"order id", "unit price", "ext price"> |
                              ps::unpivot<"unit price", "ext price">(ps::into<"name", "value">)) &&
    add_stages("number_rows", ps::select<"sku"> | ps::number_rows<"n">);

} // namespace
} // namespace bench
