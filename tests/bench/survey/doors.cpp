// One job, the boxes of each category in the larger sales, through each way of calling the library.

#include "sales.hpp"

#include <vector>

namespace bench {
namespace {

struct priced {
    BOOST_HANA_DEFINE_STRUCT(priced, (std::string, category), (std::int64_t, quantity));
};
using total = ps::row<field<"category", std::string>, field<"boxes", std::int64_t>>;

template <class Row = priced_row>
ps::pipeline<Row> items(text data) {
    return ps::extract<Row>(ps::csv(data + "/sales.csv"));
}

auto write_totals(text out) { return totals() | ps::write(ps::csv(out)); }

constexpr auto is_large = [](auto const& row) { return row[col<"quantity">] > 10; };
constexpr auto doubled = [](auto const& row) { return row[col<"quantity">] * 2; };

void write_sums(std::map<std::string, std::int64_t> const& sums, text out) {
    std::vector<total> rows;
    rows.reserve(sums.size());
    for (auto const& [category, sum] : sums) rows.emplace_back(category, sum);
    (rows | ps::write(ps::csv(out))).run();
}

template <class Fragment>
void call_on_each(Fragment const& fragment, text data, text out) {
    std::map<std::string, std::int64_t> sums;
    for (priced_row const& item : items(data))
        if (auto const row = fragment(item)) sums[(*row)[col<"category">]] += (*row)[col<"boxes">];
    write_sums(sums, out);
}

bool const doors_added =
    add("expressions", [](text data, text out) { (items(data) | boxes() | write_totals(out)).run(); }) &&
    add("structs", [](text data, text out) { (items<priced>(data) | boxes() | write_totals(out)).run(); }) &&
    add("lambdas",
        [](text data, text out) {
            (items(data) | ps::filter(is_large) | ps::derive<"boxes">(doubled) | write_totals(out)).run();
        }) &&
    add("pure_lambdas",
        [](text data, text out) {
            (items(data) | ps::filter(ps::pure(is_large)) | ps::derive<"boxes">(ps::pure(doubled)) | write_totals(out))
                .run();
        }) &&
    add("owning_lambdas",
        [](text data, text out) {
            (items<priced>(data) | ps::filter([](priced const& item) { return item.quantity > 10; }) |
             ps::transform([](priced const& item) { return total(item.category, item.quantity * 2); }) |
             write_totals(out))
                .run();
        }) &&
    add("iteration",
        [](text data, text out) {
            std::map<std::string, std::int64_t> sums;
            for (auto const& row : items(data) | boxes()) sums[row[col<"category">]] += row[col<"boxes">];
            write_sums(sums, out);
        }) &&
    add("called_fragment", [](text data, text out) { call_on_each(boxes(), data, out); }) &&
    add("declared_fragment",
        [](text data, text out) {
            call_on_each(ps::fragment<priced_row, total, ps::yields::at_most_one>(boxes()), data, out);
        }) &&
    add("vector", [](text data, text out) {
        std::vector<priced> const all = items<priced>(data) | ranges::to_vector;
        (all | boxes() | write_totals(out)).run();
    });

} // namespace
} // namespace bench
