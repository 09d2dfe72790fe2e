// sales_report [INPUT [OUT_DIR]] reads sales in CSV, JSON, XML or XLSX, or flattens orders in JSON. It tidies and
// checks them, and has a pandas script total them. It prints the pivot, and writes report.csv, report.xlsx, the table
// "report" in sales.db, report.eml with the workbook attached, and rejects.csv. It needs no server, but these variables
// name some:
//
//   SALES_DATABASE   postgresql://user@host/name, in place of sales.db
//   SALES_SMTP       smtp://host:587, which gets the mail, from SALES_MAIL_FROM to SALES_MAIL_TO
//   SALES_PYTHON     a Python with pandas, if not the system's
#include <penstock/json.hpp>
#include <penstock/mail.hpp>
#include <penstock/penstock.hpp>
#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>
#include <penstock/tidy.hpp>
#include <penstock/xlsx.hpp>
#include <penstock/xml.hpp>

#include <strings.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

namespace ps = penstock;
namespace fs = std::filesystem;
using ps::col, ps::field;
using money = ps::decimal<2>;

using item = ps::row<field<"category", std::string>, field<"quantity", std::int64_t>, field<"unit price", money>,
                     field<"ext price", money>>;
using order =
    ps::row<field<"account.name", std::string>, field<"items", std::vector<item>>, field<"date", ps::timestamp>>;

template <ps::label Account>
using sale_of = ps::row<field<Account, std::string>, field<"category", std::string>, field<"quantity", std::int64_t>,
                        field<"unit price", money>, field<"ext price", money>, field<"date", ps::timestamp>>;
using sale = sale_of<"Account Name">;

// One row for each account and category, so that the script's columns are the same for any input.
using total = ps::row<field<"Account Name", std::string>, field<"category", std::string>, field<"ext price", money>,
                      field<"quantity", std::int64_t>>;

std::string setting(char const* name, std::string const& otherwise = {}) {
    char const* const value = std::getenv(name);
    return value != nullptr && *value != 0 ? value : otherwise;
}

bool has_extension(fs::path const& file, char const* wanted) {
    return ::strcasecmp(file.extension().c_str(), wanted) == 0;
}

/// Orders are an object, {"orders": [...]}, and sales an array.
bool holds_orders(fs::path const& json) {
    std::ifstream file(json);
    char c = 0;
    while (file.get(c) && c != '[' && c != '{') {}
    return c == '{';
}

ps::pipeline<sale_of<"name">> table_in(fs::path const& input) {
    if (has_extension(input, ".json")) return ps::extract<sale_of<"name">>(ps::json(input));
    if (has_extension(input, ".xml")) return ps::extract<sale_of<"name">>(ps::xml(input));
    if (has_extension(input, ".xlsx")) return ps::extract<sale_of<"name">>(ps::xlsx(input));
    return ps::extract<sale_of<"name">>(ps::csv(input));
}

ps::pipeline<sale> sales_in(fs::path const& input) {
    if (has_extension(input, ".json") && holds_orders(input))
        return ps::extract<order>(ps::json(input, {.records = "orders"})) | ps::explode<"items"> | ps::unnest<"items"> |
               ps::rename<"account.name", "Account Name">;
    return table_in(input) | ps::rename<"name", "Account Name">;
}

template <class Rows>
std::string as_csv(Rows const& rows) {
    std::string text;
    (rows | ps::write(ps::csv(ps::to_memory(text)))).run({.bad_rows = ps::discard});
    return text;
}

ps::mail covering_mail(fs::path const& out) {
    std::string const server = setting("SALES_SMTP");
    if (!server.empty() && (setting("SALES_MAIL_FROM").empty() || setting("SALES_MAIL_TO").empty()))
        throw std::runtime_error("SALES_SMTP needs the addresses SALES_MAIL_FROM and SALES_MAIL_TO");
    return ps::mail({.eml = out / "report.eml",
                     .from = setting("SALES_MAIL_FROM", "reports@example.com"),
                     .server = server,
                     .subject = "Sales report",
                     .text = "The sales of each account, by category, are attached.\n",
                     .to = {setting("SALES_MAIL_TO", "sales@example.com")}});
}

} // namespace

int main(int argc, char** argv) try {
    fs::path const input = argc > 1 ? argv[1] : EXAMPLES_DIR "/sales/orders.json";
    fs::path const out = argc > 2 ? argv[2] : "sales_report_out";
    fs::create_directories(out);
    ps::mail const mail = covering_mail(out);
    std::string const url = setting("SALES_DATABASE");
    auto const table = (url.empty() ? ps::sqlite(out / "sales.db") : ps::database(url)).table("report", ps::recreate);

    // A date that does not exist is already a bad row when it is read.
    auto const valid = sales_in(input) | ps::tidy<"Account Name", "category"> |
                       ps::validate(col<"unit price"> > 10, col<"quantity"> > 0);

    // The system's packages are for its own Python, which need not be the first in PATH.
    auto const pandas = ps::script<total>({setting("SALES_PYTHON", "/usr/bin/python3"), EXAMPLES_DIR "/sales/pivot.py"},
                                          {.bad_rows = ps::stop, .timeout = std::chrono::minutes(10)});
    auto const run = (valid | pandas).rows({.bad_rows = ps::divert(ps::csv(out / "rejects.csv"))});
    auto const totals = ranges::to_vector(run);

    // The same pivot spreads the script's totals over columns, and does the whole job without the script.
    auto const pivot = ps::pivot(ps::by<"Account Name">, ps::across<"category">, ps::sum<"ext price">,
                                 ps::sum<"quantity">, ps::fill(0));
    auto const report = totals | pivot;
    if (as_csv(report) != as_csv(valid | pivot)) throw std::runtime_error("pandas and the native pivot disagree");

    auto const outputs =
        ps::write(table, ps::csv(out / "report.csv"), ps::xlsx(out / "report.xlsx", {.sheet = "Sales"}),
                  ps::xlsx(mail.attachment("report.xlsx"), {.sheet = "Sales"}));
    (report | outputs).run();

    (report | ps::print()).run();
    fmt::print("\n{}\n\npandas and the native pivot agree.\n", run.summary());
    fmt::print("Wrote {}, and in {}: report.csv, report.xlsx, report.eml and rejects.csv\n", table.describe(),
               out.string());
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
