#include "support.hpp"

namespace test::scripts::pandas {

using money = ps::decimal<2>;
using sale = row<field<"Account Name", string>, field<"category", string>, field<"quantity", int64_t>,
                 field<"ext price", money>>;
using totals = row<field<"Account Name", string>, field<"ext price_Belt", money>, field<"ext price_Shoes", money>,
                   field<"quantity_Belt", int64_t>, field<"quantity_Shoes", int64_t>>;

ps::pipeline<sale> sales(string const& more = {}) {
    std::mt19937 random(4);
    string text = "Account Name,category,quantity,ext price\n\"Say \"\"Ça\"\", Inc\",Shoes,1,0.10\n" + more;
    for (int i = 0; i < 3000; ++i) {
        std::array const draws = {random() % 40, random() % 2, random() % 50, random() % 900, random() % 100};
        text += fmt::format("Account {},{},{},{}.{:02}\n", draws[0], draws[1] == 0 ? "Belt" : "Shoes", draws[2],
                            draws[3], draws[4]);
    }
    return from_csv<sale>(text);
}

string native() {
    return to_csv(sales() | ps::pivot(ps::by<"Account Name">, ps::across<"category", "Belt", "Shoes">,
                                      ps::sum<"ext price">, ps::sum<"quantity">, ps::fill(0)));
}

ps::command pivot_and(string const& ending) {
    return ps::inline_script({PYTHON}, R"(
import sys
import pandas as pd

sales = pd.read_csv(sys.stdin)
table = pd.pivot_table(sales, index=["Account Name"], columns=["category"],
                       values=["ext price", "quantity"], aggfunc="sum", fill_value=0)
)" + ending);
}

TEST_CASE("pandas gives the table that the native pivot gives") {
    auto const program = pivot_and("table.columns = ['_'.join(names) for names in table.columns]\n"
                                   "table[table.columns[::-1]].to_csv(sys.stdout)");
    CHECK(to_csv(sales() | ps::script<totals>(program)) == native());
    CHECK(failure_of(through(numbers(1), program)).ends_with("KeyError: 'ext price'"));
}

TEST_CASE("a table without a header is read by position, and its width is checked") {
    auto const by_position =
        ps::script<totals>(pivot_and("print(table.to_csv(header=False))"), {.receive = ps::csv({.header = false})});
    CHECK(to_csv(sales() | by_position) == native());

    // A new category shifts the columns, and no policy may let that through.
    auto const shifted = sales("Account 1,Hat,1,5.00\n") | by_position;
    CHECK_THAT(error_of([&] { return shifted.run({.bad_rows = ps::discard}); }),
               has("every row of the input is bad") && has("7 fields"));
}

} // namespace test::scripts::pandas
