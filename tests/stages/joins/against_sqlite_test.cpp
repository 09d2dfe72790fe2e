#include "support/test.hpp"

#include <penstock/stages/join.hpp>

#include <sqlite3.h>

#include <memory>

namespace joins_against_sqlite {
using namespace test;

using left_row = row<field<"a", optional<int64_t>>, field<"b", optional<string>>, field<"t", optional<int64_t>>,
                     field<"l", int64_t>>;
using right_row =
    row<field<"r", string>, field<"y", optional<string>>, field<"u", optional<int64_t>>, field<"x", optional<int64_t>>>;

/// The same random rows as two ranges and as the tables `ours` and `theirs`.
class tables {
public:
    vector<left_row> left;
    vector<right_row> right;

    explicit tables(unsigned seed) : random_(seed) {
        sqlite3* opened = nullptr;
        sqlite3_open(":memory:", &opened);
        database_.reset(opened);
        answer("CREATE TABLE ours (a, b, t, l); CREATE TABLE theirs (r, y, u, x)");
        int64_t const keys = 1 + seed * seed;
        for (int64_t i = 0; i < (seed == 1 ? 0 : 90); ++i) {
            left_row const& made = left.emplace_back(number(keys), word(), number(12), i);
            answer(fmt::format("INSERT INTO ours VALUES ({}, {}, {}, {})", literal(made[col<"a">]),
                               literal(made[col<"b">]), literal(made[col<"t">]), i));
        }
        for (int i = 0; i < (seed == 2 ? 0 : 70); ++i) {
            right_row const& made = right.emplace_back(fmt::format("r{:02}", i), word(), number(12), number(keys));
            answer(fmt::format("INSERT INTO theirs VALUES ('{}', {}, {}, {})", made[col<"r">], literal(made[col<"y">]),
                               literal(made[col<"u">]), literal(made[col<"x">])));
        }
    }

    /// The rows of a query as CSV without a header.
    string answer(string const& sql) const {
        string text;
        auto const add_row = [](void* target, int count, char** values, char**) {
            for (int i = 0; i < count; ++i)
                *static_cast<string*>(target) += string(values[i] ? values[i] : "") + (i + 1 < count ? ',' : '\n');
            return 0;
        };
        if (sqlite3_exec(database_.get(), sql.c_str(), add_row, &text, nullptr) != SQLITE_OK)
            FAIL(sqlite3_errmsg(database_.get()));
        return text;
    }

private:
    /// Small numbers are much the likeliest.
    optional<int64_t> number(int64_t bound) {
        if (random_() % 10 == 0) return std::nullopt;
        return static_cast<int64_t>(random_()) % (1 + static_cast<int64_t>(random_()) % bound) - 1;
    }
    optional<string> word() {
        optional<int64_t> const which = number(3);
        return which ? optional(string(*which == 1 ? 230 : 1, static_cast<char>('q' + *which))) : std::nullopt;
    }
    static string literal(optional<int64_t> const& value) { return value ? std::to_string(*value) : "NULL"; }
    static string literal(optional<string> const& value) { return value ? "'" + *value + "'" : "NULL"; }

    std::mt19937 random_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

vector<ps::run_options> all_ways() {
    vector<ps::run_options> ways = schedules();
    // Spilling from the first row, with partitions split again, and spilling halfway through.
    ways.push_back({.memory_limit = 1, .threads = 1});
    ways.push_back({.memory_limit = 5000, .morsel_size = 200, .threads = 3});
    return ways;
}

/// Checks all five joins with `arguments` against those of SQLite with `condition`.
template <class... Arguments>
void check_joins(tables const& both, string const& condition, Arguments const&... arguments) {
    auto const paired = [&](string const& verb) {
        return fmt::format("SELECT iif(l IS NULL, x, a), iif(l IS NULL, y, b), t, l, r, u FROM ours {} theirs ON {} "
                           "ORDER BY l NULLS LAST, r",
                           verb, condition);
    };
    auto const filtered = [&](string const& verb) {
        return fmt::format("SELECT * FROM ours WHERE {} (SELECT 1 FROM theirs WHERE {}) ORDER BY l", verb, condition);
    };
    string text;
    auto const out = ps::write(ps::csv(ps::to_memory(text)));
    std::pair<string, ps::task> const cases[] = {
        {paired("JOIN"), both.left | ps::join(both.right, arguments...) | out},
        {paired("LEFT JOIN"), both.left | ps::left_join(both.right, arguments...) | out},
        {paired("FULL JOIN"), both.left | ps::full_join(both.right, arguments...) | out},
        {filtered("EXISTS"), both.left | ps::semi_join(both.right, arguments...) | out},
        {filtered("NOT EXISTS"), both.left | ps::anti_join(both.right, arguments...) | out}};
    for (auto const& [sql, job] : cases) {
        string const expected = both.answer(sql);
        ps::summary const counts = job.run();
        for (ps::run_options const& options : all_ways()) {
            CAPTURE(sql, options.threads, options.morsel_size);
            ps::summary const done = job.run(options);
            REQUIRE(text.substr(text.find('\n') + 1) == expected);
            REQUIRE(done == counts);
        }
        CHECK(counts.read == both.left.size() + both.right.size());
    }
}

constexpr auto on = ps::on<"a", "b">;
constexpr auto right_on = ps::right_on<"x", "y">;

TEST_CASE("joins agree with SQLite") {
    for (unsigned seed = 0; seed < 7; ++seed) {
        CAPTURE(seed);
        tables const both(seed);
        check_joins(both, "a = x AND b = y", on, right_on, ps::one_to_many);
        check_joins(both,
                    "a = x AND b = y AND (SELECT count(*) FROM ours o WHERE o.a = x AND o.b = y AND o.l < ours.l) = "
                    "(SELECT count(*) FROM theirs o WHERE o.x = a AND o.y = b AND o.r < theirs.r)",
                    on, right_on, ps::pair_off);
    }
}

TEST_CASE("joins on one integer agree with SQLite") {
    for (unsigned seed = 0; seed < 9; ++seed) {
        tables const both(seed);
        string const expected = both.answer("SELECT * FROM ours LEFT JOIN theirs ON a = x "
                                            "ORDER BY l, r");
        auto const right = both.right | ps::derive<"key">(col<"x">);
        auto const joined = both.left | ps::left_join(right, ps::on<"a">, ps::right_on<"key">, ps::one_to_many);
        for (ps::run_options const& options : all_ways())
            REQUIRE(to_csv(joined, options) == "a,b,t,l,r,y,u,x\n" + expected);
    }
}

TEST_CASE("as-of joins agree with SQLite") {
    std::pair<ps::look, string> const directions[] = {
        {ps::look::back, "u <= t"}, {ps::look::ahead, "u >= t"}, {ps::look::nearest, "1"}};
    for (unsigned seed = 1; seed < 5; ++seed) {
        tables const both(seed);
        for (auto const& [direction, side] : directions)
            check_joins(both,
                        fmt::format("a = x AND b = y AND u = (SELECT u FROM (SELECT u, abs(u - t) gap FROM theirs "
                                    "WHERE a = x AND b = y AND {}) WHERE gap <= {} ORDER BY gap, u LIMIT 1)",
                                    side, seed - 1),
                        on, right_on, ps::as_of<"t", "u">(seed - 1, direction), ps::one_to_many);
    }
}

TEST_CASE("rows that pair off as of a time take the nearest that is left") {
    for (unsigned seed = 0; seed < 5; ++seed) {
        tables const both(seed);
        both.answer("CREATE TABLE pairs (ours_l, theirs_r)");
        for (std::size_t i = 0; i < both.left.size(); ++i)
            both.answer(fmt::format("INSERT INTO pairs SELECT l, r FROM ours JOIN theirs ON a = x AND b = y "
                                    "WHERE l = {} AND abs(u - t) <= 4 AND r NOT IN (SELECT theirs_r FROM pairs) "
                                    "ORDER BY abs(u - t), u, r LIMIT 1",
                                    i));
        check_joins(both, "(l, r) IN pairs", on, right_on, ps::as_of<"t", "u">(4, ps::look::nearest), ps::pair_off);
    }
}

} // namespace joins_against_sqlite
