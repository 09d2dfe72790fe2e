#include <support/test.hpp>

#include <penstock/job/catalog/catalog.hpp>

#include <array>

namespace test::catalog_tables {

using visit = row<field<"id", int64_t>, field<"at", ps::instant>>;

struct visits_file {
    using row_type = visit;
    ps::settings own{};

    static auto needs() { return std::array{"text", "timezone"}; }
    ps::settings defaults() const { return own; }
    static auto rules() { return std::tuple(col<"id"> > 0, "id < 100"); }
    static auto read(ps::settings const& given) {
        return ps::csv(ps::from_memory("id,at\n" + given["text"], "in.csv"), {.timezone = given["timezone"]});
    }
};

struct generated_visits {
    using row_type = visit;
    static constexpr auto about = "Made up";
    int64_t count = 3;

    auto read(ps::settings const&) const {
        return std::views::iota(int64_t{0}, count) |
               std::views::transform([this](int64_t id) { return visit(id + count, ps::instant()); });
    }
};

TEST_CASE("a platform lists, describes and reads tables without their types") {
    ps::pipeline<ps::untyped> rows;
    {
        ps::catalog tables("site", {{"timezone", "GMT+08"}});
        tables.add("visits", visits_file{});
        tables.add("made", generated_visits{});
        REQUIRE(tables.tables().size() == 2);
        ps::source_table const table = tables.tables()[1];
        CHECK(fmt::format("{}: {}", table.name(), table.about()) == "made: Made up");
        CHECK(tables["visits"].fields()[1].type == ps::kind::instant);
        CHECK(error_of([&] { return tables["visit"]; }) ==
              R"(there is no table "visit"; the valid ones are visits, made)");
        CHECK(error_of([&] { return tables.add("made", visits_file{}); }) ==
              R"(the catalog already has a table "made")");
        rows = table.rows();
    }
    vector<int64_t> ids;
    for (ps::untyped const& each : rows) {
        CHECK(each[col<"*">]["at"].type() == ps::kind::instant);
        ids.push_back(ps::get<int64_t>(each[col<"*">]["id"]));
    }
    CHECK(ids == vector<int64_t>{3, 4, 5});
    for (ps::run_options const& options : schedules())
        CHECK(to_csv(rows | ps::take(2), options) == "id,at\n3,1970-01-01T00:00:00Z\n4,1970-01-01T00:00:00Z\n");
}

TEST_CASE("a setting comes from the instance, else the type, else the catalog") {
    ps::catalog tables("site", {{"timezone", "GMT+08"}, {"text", "1,2024-05-06 10:00\n"}});
    visits_file const western{{{"timezone", "-02:00"}}};
    tables.add("shared", visits_file{});
    tables.add("typed", western);
    tables.add("own", western, {{"timezone", "UTC"}});
    CHECK(to_csv(tables["shared"].rows()) == "id,at\n1,2024-05-06T02:00:00Z\n");
    CHECK(to_csv(tables["typed"].rows()) == "id,at\n1,2024-05-06T12:00:00Z\n");
    CHECK(to_csv(tables["own"].rows()) == "id,at\n1,2024-05-06T10:00:00Z\n");
    tables.set("text", "");
    CHECK(to_csv(tables["own"].rows()) == "id,at\n");

    CHECK(error_of([&] { return tables.add("slip", western, {{"timezon", "UTC"}}); }) ==
          R"(there is no setting of the table slip named "timezon"; the valid ones are text, timezone)");
    tables["shared"].set("timezone", "UTC");
    CHECK(error_of([&] { tables.set("timezone", "+01"); }).starts_with("every table that reads the setting"));
}

TEST_CASE("rules of all origins are tested on every row, until reading begins") {
    ps::catalog tables("site", {{"timezone", "UTC"}});
    string text;
    for (int const id : {1, -7, 1, 107, 2, 8}) text += fmt::format("{},2024-05-06\n", id);
    auto const visits = tables.add("visits", visits_file{}, {{"text", text}}, ps::unique<"id">, "id % 2 = 0 or id = 1");
    visits.add_rules([](visit const& each) { return each[col<"id">] != 107; });
    CHECK(error_of([&] { tables["visits"].add_rules("ib > 0"); }).ends_with(R"((did you mean "id"?))"));
    tables["visits"].add_rules("id != 8");

    for (ps::run_options const& options : schedules(ps::discard)) {
        auto const rows = visits.rows().rows(options);
        string found;
        for (visit const& each : rows) found += fmt::format("{} ", each[col<"id">]);
        ps::summary const done = rows.summary();
        for (ps::rule_count const& each : done.stages.at(1).rules)
            found += fmt::format("[{}: {}]", each.rule, each.count);
        CHECK(found == "1 2 [id > 0: 1][id % 2 = 0 or id = 1: 2][unique(id): 1][function: 1][id < 100: 1][id != 8: 1]");
    }
    string const too_late = R"(the table "visits" is already being read, so it takes no more rules: add them first)";
    CHECK(error_of([&] { tables["visits"].add_rules("id > 1"); }) == too_late);
    CHECK(error_of([&] { visits.add_rules(col<"id"> > 0); }) == too_late);
}

TEST_CASE("tables are loaded all or not at all") {
    folder const files;
    auto const to_file = [&](string const& name) { return ps::csv(files / (name + ".csv")); };
    ps::catalog tables("site");
    tables.add("a", visits_file{});
    tables.add("made", generated_visits{});
    tables.add("b", visits_file{}, {{"text", "5,2024-05-06\n0,2024-05-06\n"}});
    CHECK(error_of([&] { return tables.load(to_file); }) ==
          "settings are missing: a needs text, timezone; b needs timezone");

    tables.set("timezone", "UTC");
    tables.set("text", "1,2024-05-06\n");
    ps::task const load = tables.load(to_file);
    CHECK(error_of([&] { return load.run(); }) == R"(in.csv:3: column "id": 0 breaks the rule id > 0)");
    CHECK(files.listing().empty());
    CHECK(to_text(load.run({.bad_rows = ps::discard})).starts_with("6 read, 5 written, 1 bad"));
    CHECK(files.listing() == "a.csv b.csv made.csv");
    CHECK(contents(files / "b.csv") == "id,at\n5,2024-05-06T00:00:00Z\n");
}

} // namespace test::catalog_tables
