#include <support/python_peer.hpp>

#include <penstock/job/catalog/django_model.hpp>
#include <penstock/job/catalog/json_schema.hpp>
#include <penstock/job/catalog/sql_ddl.hpp>

namespace test::schema_printing {

using ps::cell;
using ps::kind;

ps::schema const columns = {
    {.name = "id", .type = kind::integer, .bits = 16},
    {.name = "class", .type = kind::natural, .is_signed = false},
    {.name = "Unit Price", .type = kind::decimal, .nullable = true, .scale = 2},
    {.name = "unit__price", .type = kind::real},
    {.name = "2nd \"`day\\", .type = kind::date},
    {.name = "größe", .type = kind::timestamp},
    {.name = "pk", .type = kind::instant},
    {.name = "名", .type = kind::text},
    {.name = "photo", .type = kind::bytes},
    {.name = "flags", .type = kind::list, .children = {{.type = kind::boolean}}},
    {.name = "home", .type = kind::record, .children = {{.name = "ok", .type = kind::boolean}}}};

TEST_CASE("a printed schema is taken by the tools that it is for") {
    python_peer const peer("job/catalog/schema_tools.py");
    cell const yes = cell::of(kind::boolean, 1);
    vector<cell> const cells = {cell::of(kind::integer, -32768),
                                cell::of(kind::natural, -1),
                                {},
                                cell::of_real(-HUGE_VAL),
                                cell::of(kind::date, 1),
                                cell::of(kind::timestamp, 1500),
                                cell::of(kind::instant, 0),
                                cell::of_text("x"),
                                cell::of_text("x", kind::bytes),
                                cell::of_items(kind::list, &yes, 1),
                                cell::of_items(kind::record, &yes, 1)};
    string const good = ps::detail::text_of_row(cells.data(), columns);
    string const json = ps::json_schema(columns, "a \"table\"");
    CHECK(peer.ask({"faults", json, good, R"({"Unit Price": 0.07, "unit__price": 1.5})"}).empty());
    CHECK(peer.ask({"faults", json, good,
                    R"({"id": 32768, "class": -1, "Unit Price": "1", "unit__price": "x", "größe": "noon", "pk": null,
                        "flags": [1], "home": {}, "more": 1})"}) ==
          "additionalProperties maximum minimum pattern pattern required type type type");

    CHECK(peer.ask({"postgres", ps::sql_ddl(columns, "odd table", ps::sql_product::postgres)}) ==
          "id smallint!; class numeric(20,0)!; Unit Price numeric(19,2); unit__price double precision!; "
          "2nd \"`day\\ date!; größe timestamp without time zone!; pk timestamp with time zone!; 名 text!; "
          "photo bytea!; flags json!; home json!");
    CHECK(peer.ask({"sqlite", ps::sql_ddl(columns, "odd table", ps::sql_product::sqlite)}) ==
          "id INTEGER!; class UNSIGNED BIG INT!; Unit Price DECIMAL(19,2); unit__price REAL!; 2nd \"`day\\ DATE!; "
          "größe TIMESTAMP!; pk TIMESTAMPTZ!; 名 TEXT!; photo BLOB!; flags TEXT!; home TEXT!");
    CHECK(peer.ask({"django", ps::django_model(columns, "odd table")}) ==
          "id SmallIntegerField!; class DecimalField!; Unit Price DecimalField; unit__price FloatField!; "
          "2nd \"`day\\ DateField!; größe DateTimeField!; pk DateTimeField!; 名 TextField!; photo BinaryField!; "
          "flags JSONField!; home JSONField!; row_id BigAutoField!");
    CHECK(error_of([] {
              return ps::django_model(ps::schema_of<ps::untyped>(), "t");
          }).starts_with("a Django model needs"));
}

} // namespace test::schema_printing
