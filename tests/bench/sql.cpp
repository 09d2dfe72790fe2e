#include "workloads.hpp"

#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>

#include <cstdlib>
#include <filesystem>

namespace bench {
namespace {

// Some dates are bad, and the peers keep those rows, so the column is text.
using stored_sale = whole_sale<std::string>;

ps::database server() {
    char const* const url = std::getenv("PENSTOCK_POSTGRES");
    if (url == nullptr) throw ps::error(ps::cause::usage, "PENSTOCK_POSTGRES is not set to a server's URL");
    return ps::postgres(url);
}

void load(std::string const& data, ps::sql_table const& table) {
    (ps::extract<stored_sale>(ps::csv(data + "/sales_fifth.csv")) | ps::write(table)).run();
}

void sqlite_pivot(std::string const& data, std::string const& out) {
    (ps::extract<pivot_input>(ps::sqlite(data + "/sales.db").table("sales")) | report(out))
        .run({.bad_rows = ps::discard});
}

void sqlite_load(std::string const& data, std::string const& out) { load(data, ps::sqlite(out).table("sales")); }

void postgres_load(std::string const& data, std::string const& out) {
    load(data, server().table(std::filesystem::path(out).stem().string()));
}

void postgres_read(std::string const& /*data*/, std::string const& out) {
    (ps::extract<stored_sale>(server().table("sales")) | ps::write(ps::csv(out))).run();
}

bool const added = add("sqlite_pivot", sqlite_pivot) && add("sqlite_load", sqlite_load) &&
                   add("postgres_load", postgres_load) && add("postgres_read", postgres_read);

} // namespace
} // namespace bench
