// Two jobs whose ports are chosen on the command line. The first sums up what each user has spent, and the second
// reads that table:
//
//     purchases --help
//     purchases --output spending=postgresql://localhost/shop --mode replace --checkpoints saved
//     purchases by-country --input spending=postgresql://localhost/shop
#include <penstock/compress.hpp>
#include <penstock/http.hpp>
#include <penstock/job.hpp>
#include <penstock/json.hpp>
#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>

namespace ps = penstock;
using ps::col, ps::field;
using money = ps::decimal<2>;

using user = ps::row<field<"user_id", std::int64_t>, field<"name", std::string>, field<"country", std::string>>;
using product = ps::row<field<"product_id", std::int64_t>, field<"price", money>>;
using purchase = ps::row<field<"user_id", std::int64_t>, field<"product_id", std::int64_t>,
                         field<"quantity", std::int64_t>, field<"day", ps::date>>;
using spending = ps::row<field<"user_id", std::int64_t>, field<"name", std::string>, field<"country", std::string>,
                         field<"purchases", std::int64_t>, field<"spent", money>>;

ps::job spending_by_user() {
    ps::job job("purchases", "Sums up what each user has spent. `purchases by-country` goes on from there.");
    auto const users = job.input<user>("users", "Who buys", EXAMPLES_DIR "/purchases/users.csv");
    auto const products = job.input<product>("products", "The price list", EXAMPLES_DIR "/purchases/products.csv");
    auto const purchases = job.input<purchase>("purchases", "Who bought what", EXAMPLES_DIR "/purchases/purchases.csv");
    auto const result = job.output<spending>("spending", "One row for each user who bought anything", "-");
    auto const since = job.param<ps::date>("since", "The first day that counts", ps::date(2024, 1, 1));

    job.define([=](ps::job_context const& run) -> ps::task {
        // With left joins and not_null, a purchase of an unknown product or user is a bad row, and is not just left
        // out.
        return run.read(purchases) | ps::validate(col<"quantity"> > 0) | ps::filter(col<"day"> >= run[since]) |
               ps::left_join(run.read(products), ps::on<"product_id">) |
               ps::left_join(run.read(users), ps::on<"user_id">) |
               ps::validate(ps::not_null<"price">, ps::not_null<"name">, ps::not_null<"country">) |
               ps::derive<"amount">(col<"price"> * col<"quantity">) |
               ps::group_by(ps::by<"user_id", "name", "country">, ps::as<"purchases">(ps::count),
                            ps::as<"spent">(ps::sum<"amount">)) |
               run.write(result);
    });
    return job;
}

ps::job spending_by_country() {
    ps::job job("purchases by-country", "Sums up the output of `purchases` for each country.");
    auto const users = job.input<spending>("spending", "What each user has spent");
    auto const result = job.output("countries", "One row for each country, the largest first", "-");

    job.define([=](ps::job_context const& run) -> ps::task {
        return run.read(users) |
               ps::group_by(ps::by<"country">, ps::as<"users">(ps::count), ps::as<"spent">(ps::sum<"spent">)) |
               ps::sort(ps::desc<"spent">) | run.write(result);
    });
    return job;
}

int main(int count, char** arguments) try {
    if (count > 1 && arguments[1] == std::string_view("by-country"))
        return ps::main(spending_by_country(), count - 1, arguments + 1);
    return ps::main(spending_by_user(), count, arguments);
} catch (std::exception const& mistake_in_declarations) {
    std::cerr << mistake_in_declarations.what() << '\n';
    return 1;
}
