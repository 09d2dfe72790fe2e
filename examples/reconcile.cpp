// reconcile [DIR] checks the bank statements DIR/statements/*.csv against their control totals in DIR/controls.csv.
// It then pairs their entries with those of DIR/ledger.csv that have the same amount and are at most three days away,
// and lists what is left of each side with its file and line.
#include <penstock/penstock.hpp>
#include <penstock/stages/join.hpp>

#include <range/v3/range/conversion.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <string_view>

namespace {

namespace ps = penstock;
namespace fs = std::filesystem;
using ps::col, ps::field;
using money = ps::decimal<2>;

using bank_entry = ps::row<field<"statement", std::string>, field<"line", std::int64_t>, field<"date", ps::date>,
                           field<"details", std::string>, field<"amount", money>>;
using ledger_entry = ps::row<field<"ledger", std::string>, field<"ledger line", std::int64_t>,
                             field<"booked", ps::date>, field<"memo", std::string>, field<"amount", money>>;
using control = ps::row<field<"statement", std::string>, field<"entries", std::int64_t>, field<"total", money>>;

/// Cuts the paths in a column down to file names.
template <ps::label Path>
auto file_name() {
    return ps::update<Path>([](auto const& entry) { return fs::path(entry[col<Path>]).filename().string(); });
}

template <class Rows>
std::uint64_t show(std::string_view title, Rows const& rows) {
    std::string table;
    std::uint64_t const count = (rows | ps::print({.max_rows = SIZE_MAX, .to = ps::to_memory(table)})).run().written;
    fmt::print("{}: {}\n{}\n", title, count, count != 0 ? table : "");
    return count;
}

} // namespace

int main(int argc, char** argv) try {
    fs::path const folder = argc > 1 ? argv[1] : EXAMPLES_DIR "/reconcile";
    ps::pipeline<bank_entry> const bank =
        ps::extract<bank_entry>(
            ps::csv(folder / "statements/*.csv", {.file_column = "statement", .line_column = "line"})) |
        file_name<"statement">();
    ps::pipeline<ledger_entry> const ledger =
        ps::extract<ledger_entry>(
            ps::csv(folder / "ledger.csv", {.file_column = "ledger", .line_column = "ledger line"})) |
        file_name<"ledger">();

    // A full join, so that a statement that is missing shows as well as one that has no control totals.
    auto const totals =
        bank | ps::group_by(ps::by<"statement">, ps::as<"entries read">(ps::count), ps::as<"sum">(ps::sum<"amount">)) |
        ps::full_join(ps::extract<control>(ps::csv(folder / "controls.csv")), ps::on<"statement">);
    auto const agrees =
        ps::coalesce(col<"entries read">, 0) == col<"entries"> && ps::coalesce(col<"sum">, 0) == col<"total">;
    if (show("Statements that differ from their control totals", totals | ps::filter(!ps::coalesce(agrees, false))) > 0)
        return 1;

    // With pair_off, one entry of the ledger cannot settle two of the bank's.
    auto const entries = ranges::to_vector(
        bank | ps::full_join(ledger, ps::on<"amount">,
                             ps::as_of<"date", "booked">(std::chrono::days(3), ps::look::nearest), ps::pair_off));

    show("Matched", entries | ps::filter(ps::is_not_null(col<"date">) && ps::is_not_null(col<"booked">)) |
                        ps::select<"statement", "line", "date", "ledger line", "booked", "amount">);
    show("Only at the bank", entries | ps::filter(ps::is_null(col<"booked">)) |
                                 ps::select<"statement", "line", "date", "details", "amount">);
    show("Only in the ledger", entries | ps::filter(ps::is_null(col<"date">)) |
                                   ps::select<"ledger", "ledger line", "booked", "memo", "amount">);
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
