#include "sales.hpp"

namespace bench {
namespace {

using order = ps::row<field<"order id", std::int64_t>, field<"quantity", std::int64_t>>;

ps::pipeline<order> orders(text path) { return ps::extract<order>(ps::csv(path)); }

bool const table_stages_added =
    add_stages<"sku">("distinct", ps::distinct<>) &&
    add_stages<"order id">("unique", ps::validate(ps::unique<"order id">) | ps::select<"order id">) &&
    add_stages("top", ps::top(100, ps::desc<"ext price">, ps::asc<"order id">)) &&
    add_stages<"order id", "ext price">("sort_numbers", ps::sort(ps::desc<"ext price">)) &&
    add_stages<"Account Name", "ext price">("statistics",
                                            ps::group_by(ps::by<"Account Name">, ps::as<"mean">(ps::mean<"ext price">),
                                                         ps::as<"deviation">(ps::stddev<"ext price">))) &&
    add_stages<"category", "ext price">("median", ps::group_by(ps::by<"category">, ps::median<"ext price">)) &&
    add_stages<"category", "sku">("count_distinct", ps::group_by(ps::by<"category">, ps::count_distinct<"sku">)) &&
    add_stages<"order id", "quantity">("group_unique", ps::group_by(ps::by<"order id">, ps::sum<"quantity">)) &&
    add_stages<"account number", "quantity">("window",
                                             ps::window(ps::by<"account number">, ps::as<"so far">(ps::sum<"quantity">),
                                                        ps::as<"before">(ps::lag<"quantity">))) &&
    add_stages<"account number", "quantity">(
        "lead", ps::window(ps::by<"account number">, ps::as<"next">(ps::lead<"quantity">))) &&
    add("large_join",
        [](text data, text out) {
            auto const right = orders(data + "/changed.csv") | ps::rename<"quantity", "later">;
            (orders(data + "/sales.csv") | ps::join(right, ps::on<"order id">) | ps::write(ps::csv(out))).run();
        }) &&
    add("compare_with",
        [](text data, text out) {
            (orders(data + "/changed.csv") | ps::compare_with(orders(data + "/sales.csv"), ps::by<"order id">) |
             ps::select<"order id", "old", "new"> | ps::write(ps::csv(out)))
                .run();
        }) &&
    add("concat",
        [](text data, text out) {
            (ps::concat(orders(data + "/sales.csv"), orders(data + "/changed.csv")) | ps::write(ps::csv(out))).run();
        }) &&
    add("tee",
        [](text data, text out) {
            auto const totals = ps::group_by(ps::by<"category">, ps::sum<"quantity">) | ps::write(ps::csv(out));
            (sales(data) | ps::tee(totals) | ps::write(ps::csv(out + ".all"))).run();
        }) &&
    add("partitioned", [](text data, text out) {
        (sales(data) | ps::write_partitioned(ps::by<"category">, out + ".{}", ps::csv())).run();
    });

} // namespace
} // namespace bench
