#include "databases.hpp"

#include <bit>
#include <cmath>
#include <set>

namespace test::sql_values {

using nested = row<field<"n", int>, field<"tags", vector<string>>>;
using every_type =
    row<field<"id", int>, field<"a \"b\" `c` 'd'; ? $1 {e}", optional<string>>, field<"größe.ñ", optional<bool>>,
        field<"select", optional<std::int8_t>>, field<"u32", optional<std::uint32_t>>, field<"i64", optional<int64_t>>,
        field<"u64", optional<std::uint64_t>>, field<"single", optional<float>>, field<"real", optional<double>>,
        field<"money", optional<ps::decimal<2>>>, field<"fine", optional<ps::decimal<17>>>,
        field<"day", optional<ps::date>>, field<"when", optional<ps::timestamp>>,
        field<"moment", optional<ps::instant>>, field<"blob", optional<ps::bytes>>, field<"nested", optional<nested>>>;

vector<every_type> samples() {
    constexpr std::nullopt_t null = std::nullopt;
    ps::timestamp const first(1, 1, 1);
    ps::timestamp const last(9999, 12, 31, 23, 59, 59, 999'999);
    vector<string> const texts{"",
                               " ",
                               "NA",
                               "null",
                               "\\N",
                               "a\tb\r\nc\\",
                               "'); DROP TABLE t; --",
                               "00420",
                               "ü€😀",
                               "X'00'",
                               string(70'000, 'x') + "€"};
    vector<every_type> rows;
    rows.emplace_back(0, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);
    std::mt19937_64 random(7); // NOLINT(cert-msc51-cpp)
    for (int id = 1; id < 300; ++id) {
        // The first two rows have each type's ends.
        auto const number = [&](int64_t least, int64_t most) {
            if (id < 3) return id == 1 ? least : most;
            return std::clamp(static_cast<int64_t>(random()) >> random() % 64, least, most);
        };
        int64_t const most = 999'999'999'999'999'999;
        auto const real = std::bit_cast<double>(random());
        auto const when = ps::timestamp::from_micros(number(first.micros(), last.micros()));
        string blob(random() % 4 * (id == 9 ? 3000 : 3), '\0');
        for (char& c : blob) c = static_cast<char>(random() % 2 * random());
        rows.emplace_back(
            id, texts[id < 11 ? static_cast<std::size_t>(id) : random() % 10], id % 2 == 0,
            static_cast<std::int8_t>(number(-128, 127)), static_cast<std::uint32_t>(number(0, UINT32_MAX)),
            number(INT64_MIN, INT64_MAX), static_cast<std::uint64_t>(number(-1, INT64_MAX)),
            static_cast<float>(number(-most, most)) / 7, std::isnormal(real) ? real : 0.1,
            ps::decimal<2>::from_units(number(-most, most)), ps::decimal<17>::from_units(number(-most, most)),
            ps::date::from_days(number(ps::date(1, 1, 1).days(), ps::date(9999, 12, 31).days())), when,
            ps::instant::utc(when), ps::bytes{blob}, nested(id, vector<string>{"", texts[random() % 10]}));
    }
    return rows;
}

/// A table keeps its rows in no set order.
string sorted(string const& text) {
    std::multiset<string> lines;
    std::istringstream in(text);
    for (string line; std::getline(in, line);) lines.insert(line);
    return fmt::format("{}", fmt::join(lines, "\n"));
}

/// The first place at which two texts differ.
string difference(string const& a, string const& b) {
    if (a == b) return "none";
    auto const at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    std::size_t const from = at - std::min<std::size_t>(at, 60);
    return a.substr(from, 120) + " <> " + b.substr(from, 120);
}

TEST_CASE("every cell type and any column name come back exactly") {
    string const product = GENERATE(as<string>{}, "sqlite", "postgres", "mariadb");
    CAPTURE(product);
    fresh const shop(product);
    vector<every_type> const given = samples();
    ps::pipeline<every_type> const rows = given | ps::take(given.size());
    string const expected = to_csv(rows);
    for (ps::write_mode const& mode : vector<ps::write_mode>{ps::create, ps::replace, ps::upsert("id")}) {
        (rows | ps::write(shop.db.table("o'dd \"`name?", mode))).run({.morsel_size = 20'000, .threads = 3});
        auto const back = ps::extract<every_type>(shop.db.table("o'dd \"`name?"));
        CHECK(difference(sorted(to_csv(back, {.morsel_size = 900, .threads = 3})), sorted(expected)) == "none");
    }
    // Untyped, they pass through a second table unchanged.
    (ps::extract<ps::untyped>(shop.db.table("o'dd \"`name?")) | ps::write(shop.db.table("copy"))).run();
    auto const copy = shop.db.query("SELECT * FROM copy WHERE id >= ? ORDER BY id", 0);
    CHECK(difference(to_csv(ps::extract<every_type>(copy)), expected) == "none");
}

TEST_CASE("null and empty text stay apart, and odd numbers are kept or refused") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    using odd = row<field<"text", optional<string>>, field<"real", double>>;
    auto const trip = [&](string const& text) {
        (from_csv<odd>(text) | ps::write(shop.db.table("t", ps::replace))).run();
        return to_csv(ps::extract<odd>(shop.db.table("t")));
    };
    CHECK(trip("text,real\n,1.5\n\"\",-2.25\nü€😀,0.1\n") == "text,real\n,1.5\n\"\",-2.25\nü€😀,0.1\n");
    string const infinite = "text,real\na,nan\nb,inf\nc,-inf\n";
    if (product == "mariadb")
        CHECK(error_of([&] { return trip(infinite); }) == "in.csv:2: this database cannot hold the number nan");
    else CHECK(trip(infinite) == infinite);
    string const zero("text,real\na\0b,1.0\n", 18);
    if (product == "postgres")
        CHECK_THAT(error_of([&] { return trip(zero); }), has("in.csv:2: column \"text\": PostgreSQL's"));
    else if (product != "odbc sqlite") CHECK(trip(zero) == zero);
}

TEST_CASE("a query takes bound parameters, anew in each run") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    load("1,a\n2,it's\n3,?\n", shop.db.table("t"));
    int least = 0;
    auto const found = ps::extract<item>(shop.db.query(
        "SELECT name, id FROM t WHERE id > ? AND name <> '?' AND name <> ?;", [&] { return least++; }, "' OR 1=1"));
    CHECK(to_csv(found) == "id,name\n1,a\n2,it's\n");
    CHECK(to_csv(found) == "id,name\n2,it's\n");
    CHECK(to_csv(found) == "id,name\n");
    CHECK_THAT(
        error_of([&] { return to_csv(ps::extract<item>(shop.db.query("SELECT * FROM t WHERE id IN (?, ?)", 1))); }),
        has("takes 2 parameters, but was given 1"));
}

TEST_CASE("columns are checked before the first row, and values row by row") {
    string const product = GENERATE(products());
    CAPTURE(product);
    fresh const shop(product);
    auto const read = [&](ps::sql_source const& from, ps::run_options const& options = {}) {
        return to_csv(ps::extract<item>(from), options);
    };
    shop.db.execute("CREATE TABLE t (ID VARCHAR(9), nmae VARCHAR(9))");
    CHECK_THAT(error_of([&] { return read(shop.db.table("t")); }),
               has(".table(t): there is no column \"name\" (did you mean \"nmae\"?)"));
    CHECK_THAT(error_of([&] { return read(shop.db.table("absent")); }), has("absent"));
    CHECK(to_csv(ps::extract<ps::untyped>(shop.db.query("SELECT nmae, nmae FROM t"))) == "nmae,nmae 2\n");

    shop.db.execute("INSERT INTO t VALUES ('1', 'a'), ('x', 'b'), ('3', NULL), (NULL, 'd')");
    auto const query = shop.db.query("SELECT id, nmae AS name FROM t");
    CHECK_THAT(error_of([&] { return read(query); }),
               has("row 2 of extract ") && has("column \"id\": \"x\" is not an integer"));
    string rejects;
    CHECK(read(query, {ps::divert(ps::csv(ps::to_memory(rejects)))}) == "id,name\n1,a\n,d\n");
    CHECK_THAT(rejects, has("\"\"name\"\":\"\"b\"\"}") && has("the value is null"));
    CHECK(read(query.with({.bad_rows = ps::discard, .null_tokens = {"x"}})) == "id,name\n1,a\n,b\n,d\n");
}

TEST_CASE("a long table reads the same under any schedule") {
    fresh const shop(GENERATE(products()));
    string const lines = many_items(1100);
    load(lines, shop.db.table("t"));
    for (auto const& options : schedules())
        CHECK(to_csv(ps::extract<item>(shop.db.table("t")), options) == "id,name\n" + lines);
}

TEST_CASE("a table can be named with its schema") {
    auto const [product, schema] =
        GENERATE(table<string, string>({{"sqlite", "main"}, {"postgres", "public"}, {"mariadb", "shop"}}));
    fresh const shop(product);
    for (ps::write_mode const& mode : vector<ps::write_mode>{ps::replace_by("id"), ps::recreate, ps::upsert("id")})
        load("1,a\n", shop.db.table({schema, "t"}, mode));
    CHECK(to_csv(ps::extract<item>(shop.db.table({schema, "t"}))) == "id,name\n1,a\n");
}

} // namespace test::sql_values
