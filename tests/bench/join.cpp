#include "workloads.hpp"

#include <penstock/stages/join.hpp>

namespace bench {
namespace {

void join(std::string const& data, std::string const& out) {
    using account = ps::row<field<"account number", std::int64_t>, field<"region", std::string>>;
    using sale =
        ps::row<field<"account number", std::int64_t>, field<"category", std::string>, field<"ext price", double>>;
    (ps::extract<sale>(ps::csv(data + "/sales.csv")) |
     ps::join(ps::extract<account>(ps::csv(data + "/accounts.csv")), ps::on<"account number">) |
     ps::group_by(ps::by<"region", "category">, ps::as<"revenue">(ps::sum<"ext price">)) | ps::write(ps::csv(out)))
        .run();
}

// Each side reads the file, and all columns of both pass through the join.
void large_join(std::string const& data, std::string const& out) {
    auto const sales = [&] { return ps::extract<whole_sale<std::string>>(ps::csv(data + "/big.csv")); };
    auto const again = sales() | ps::rename<"account number", "account number 2"> |
                       ps::rename<"Account Name", "Account Name 2"> | ps::rename<"sku", "sku 2"> |
                       ps::rename<"category", "category 2"> | ps::rename<"quantity", "quantity 2"> |
                       ps::rename<"unit price", "unit price 2"> | ps::rename<"ext price", "ext price 2"> |
                       ps::rename<"date", "date 2"> | ps::rename<"note", "note 2">;
    (sales() | ps::join(again, ps::on<"order id">) | ps::write(ps::csv(out))).run(limited());
}

bool const added = add("join", join) && add("large_join", large_join);

} // namespace
} // namespace bench
