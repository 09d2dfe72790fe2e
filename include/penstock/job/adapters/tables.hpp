#pragma once

#include <penstock/connectors/sql/database.hpp>
#include <penstock/job/adapters/registry.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// "append", or with key columns "upsert:shop,day".
inline write_mode write_mode_named(std::string_view text) {
    std::size_t const colon = text.find(':');
    auto const how = static_cast<write_kind>(choice_among(
        "write mode", text.substr(0, colon), {"create", "append", "replace", "recreate", "upsert", "replace_by"}));
    if ((how == write_kind::upsert || how == write_kind::replace_by) != (colon != nowhere))
        fail(cause::usage, "upsert and replace_by, and no other write modes, name key columns, as in upsert:shop,day");
    return {how, colon == nowhere ? std::vector<std::string>{} : split_at_commas(text.substr(colon + 1))};
}

/// A template, so that only a program with a driver compiles it.
template <class Database = database>
bool offer_databases() {
    locate_in_database = [](std::string const& url, location_text& given, std::string table) {
        database_options reaching;
        given.take("odbc_driver", reaching.odbc_driver);
        auto const options = take_options<sql_options>(given);
        auto const query = given.take("query");
        auto const named = given.take("table");
        auto const in_schema = given.take("schema");
        auto const mode = given.take("mode");
        given.finish();

        Database const base(url, reaching);
        if (query && (named || in_schema || mode)) fail(cause::usage, "a query has no table, schema or write mode");
        if (query) return endpoint::of(base.query(*query).with(options));
        table_name const name(in_schema.value_or(""), named.value_or(std::move(table)));
        if (name.name.empty()) fail(cause::usage, "{}: add #table=NAME or #query=SQL", base.name());
        return endpoint::of(mode ? base.table(name, write_mode_named(*mode), options) : base.table(name, options));
    };
    return true;
}

} // namespace penstock::detail
