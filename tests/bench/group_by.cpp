#include "workloads.hpp"

namespace bench {
namespace {

template <ps::label Key, class Type>
void group(std::string const& in, std::string const& out, ps::run_options const& options) {
    using sale = ps::row<field<Key, Type>, field<"quantity", std::int64_t>, field<"ext price", double>>;
    (ps::extract<sale>(ps::csv(in)) |
     ps::group_by(ps::by<Key>, ps::as<"orders">(ps::count), ps::as<"revenue">(ps::sum<"ext price">),
                  ps::as<"most">(ps::max<"quantity">)) |
     ps::write(ps::csv(out)))
        .run(options);
}

void group_by(std::string const& data, std::string const& out) {
    group<"sku", std::string>(data + "/sales.csv", out, {});
}

void large_group(std::string const& data, std::string const& out) {
    group<"order id", std::int64_t>(data + "/big.csv", out, limited());
}

bool const added = add("group_by", group_by) && add("large_group", large_group);

} // namespace
} // namespace bench
