#include <support/test.hpp>

#include <penstock/job/rules/stage.hpp>

#include <functional>
#include <limits>

// Text rules against the compiled ones, on seeded rows that are full of nulls and extremes.
namespace test::rules_differential {

using namespace std::chrono_literals;
using ps::cell;
using ps::decimal;
using ps::kind;

using sample = row<field<"i", optional<int64_t>>, field<"j", std::int32_t>, field<"n", std::uint64_t>,
                   field<"r", optional<double>>, field<"f", float>, field<"m", optional<decimal<2>>>,
                   field<"k", decimal<5>>, field<"b", optional<bool>>, field<"s", optional<string>>, field<"u", string>,
                   field<"d", optional<ps::date>>, field<"t", ps::timestamp>, field<"at", ps::instant>>;

constexpr auto i = col<"i">;
constexpr auto j = col<"j">;
constexpr auto n = col<"n">;
constexpr auto r = col<"r">;
constexpr auto f = col<"f">;
constexpr auto m = col<"m">;
constexpr auto k = col<"k">;
constexpr auto b = col<"b">;
constexpr auto s = col<"s">;
constexpr auto u = col<"u">;
constexpr auto d = col<"d">;
constexpr auto t = col<"t">;
constexpr auto at = col<"at">;

vector<cell> random_row(std::mt19937_64& random) {
    auto const pick = [&]<class T>(std::initializer_list<T> choices) {
        return choices.begin()[random() % choices.size()];
    };
    auto const small = [&] { return static_cast<int64_t>(random() % 15) - 7; };
    auto const whole = [&] {
        return pick({small(), small(), small() * 50, (int64_t{1} << 53) + small(), INT64_MAX, INT64_MIN,
                     static_cast<int64_t>(random())});
    };
    auto const real = [&] {
        return pick({static_cast<double>(small()), static_cast<double>(small()) / 10, 2.675, 0x1p53, 0x1p63, 3e38,
                     std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()});
    };
    auto const text = [&] {
        return cell::of_text(pick({"", "CLERK", "clerk", " a b ", "Zoë", "ann@example.org", "it's", "12345"}));
    };
    auto const day = [&] { return pick({19'753 + small(), 19'753 + 40 * small(), ps::detail::last_day}); };
    auto const time = [&] {
        return day() * ps::detail::micros_per_day + pick({int64_t{0}, static_cast<int64_t>(random() % 86'400'000'000)});
    };
    vector<cell> made{cell::of(kind::integer, whole()),
                      cell::of(kind::integer, small()),
                      cell::of(kind::natural, whole()),
                      cell::of_real(real() * pick({1.0, 1.0, 1.0, 1e270})),
                      cell::of_real(static_cast<float>(real()), 32),
                      cell::of(kind::decimal, whole(), 2),
                      cell::of(kind::decimal, pick({whole(), small() * 50'000}), 5),
                      cell::of(kind::boolean, small() & 1),
                      text(),
                      text(),
                      cell::of(kind::date, day()),
                      cell::of(kind::timestamp, time()),
                      cell::of(kind::instant, time())};
    for (std::size_t c = 0; c < made.size(); ++c)
        if (ps::schema_of<sample>()[c].nullable && random() % 5 == 0) made[c] = {};
    return made;
}

using evaluator = std::function<cell(cell const*, ps::arena&)>;

struct twins {
    string text;
    evaluator compiled;

    template <class Node>
    twins(char const* written, Node const& tree)
        : text(written), compiled([tree](cell const* cells, ps::arena& memory) {
              using type = ps::detail::result_of<Node, sample>;
              return ps::detail::codec<type>::store(tree.evaluate(ps::detail::load_element<sample>(cells), memory),
                                                    memory);
          }) {}
};

/// The type and value, or the error.
string outcome(std::function<cell()> const& evaluate) {
    try {
        cell const value = evaluate();
        bool const is_time = value.type == kind::timestamp || value.type == kind::instant;
        return fmt::format("{} {} {}", static_cast<int>(value.type), value.size,
                           is_time ? fmt::to_string(value.integer) : ps::detail::text_of(value));
    } catch (ps::error const& problem) {
        return problem.what();
    }
}

TEST_CASE("a text expression gives the value, type or error of the compiled one") {
    ps::date const day(2024, 1, 31);
    vector<twins> const all = {
        {"i < n", i < n},
        {"i = r", i == r},
        {"r >= n", r >= n},
        {"f <> r", f != r},
        {"m <= k", m <= k},
        {"n > m", n > m},
        {"m == r", m == r},
        {"k = 0.5", k == decimal<1>("0.5")},
        {"r = 0.1", r == 0.1},
        {"s < u", s < u},
        {"b = (j > 0)", b == (j > 0)},
        {"d < t", d < t},
        {"d >= '2024-01-31'", d >= day},
        {"d < '2024-01-31 10:00'", d < ps::timestamp(2024, 1, 31, 10)},
        {"at > '2024-01-31 08:00:00+08:00'", at > ps::instant::utc(day)},
        {"i + n", i + n},
        {"n - j * 2", n - j * 2},
        {"-i", -i},
        {"i / j", i / j},
        {"n % j", n % j},
        {"m + k", m + k},
        {"n - m", n - m},
        {"m * k", m * k},
        {"m / k", m / k},
        {"m * r", m * r},
        {"r / f", r / f},
        {"i + 1e0", i + 1.0},
        {"abs(i)", ps::abs(i)},
        {"abs(m)", ps::abs(m)},
        {"abs(f)", ps::abs(f)},
        {"round(k, 1)", ps::round<1>(k)},
        {"round(i, 3)", ps::round<3>(i)},
        {"round(f, 2)", ps::round<2>(f)},
        {"round(r)", ps::round<0>(r)},
        {"i between j and r", ps::between(i, j, r)},
        {"j not in (3, -2, 7, 0)", !ps::one_of(j, 3, -2, 7, 0)},
        {"s in ('clerk', 'it''s', '')", ps::one_of(s, "clerk", "it's", "")},
        {"j in (m, 2.0, i)", ps::one_of(j, m, decimal<1>(2), i)},
        {"b or i > 0 and not r < 1", b || (i > 0 && !(r < 1))},
        {"b and j != 0 and i % j = 0", b && j != 0 && i % j == 0},
        {"i is null || s IS NOT NULL", ps::is_null(i) || ps::is_not_null(s)},
        {"if_else(b, i, n)", ps::if_else(b, i, n)},
        {"if_else(j = 0, null, m / j)", ps::if_else(j == 0, ps::null, m / j)},
        {"if_else(b, d, t)", ps::if_else(b, d, t)},
        {"coalesce(i, m, f)", ps::coalesce(i, m, f)},
        {"least(m, k)", ps::least(m, k)},
        {"greatest(r, f)", ps::greatest(r, f)},
        {"upper(s) + lower(trim(u))", ps::upper(s) + ps::lower(ps::trim(u))},
        {"length(s)", ps::length(s)},
        {"substring(s, j, i) + substring(u, j)", ps::substring(s, j, i) + ps::substring(u, j)},
        {"replace_text(s, 'e', u)", ps::replace_text(s, "e", u)},
        {"contains(s, u) or starts_with(s, 'Z') or ends_with(u, 'k') or is_email(u)",
         ps::contains(s, u) || ps::starts_with(s, "Z") || ps::ends_with(u, "k") || ps::is_email(u)},
        {R"(matches(s, '\d{5}|Z..'))", ps::matches(s, R"(\d{5}|Z..)")},
        {"weekday(d) * 100 + month(t)", ps::weekday(d) * 100 + ps::month(t)},
        {"hour(at, 'GMT+08')", ps::hour(at, "GMT+08")},
        {"date_of(t)", ps::date_of(t)},
        {"truncate(d, 'quarter')", ps::truncate(d, ps::period::quarter)},
        {"truncate(at, 'week', '-03:30')", ps::truncate(at, ps::period::week, "-03:30")},
        {"to_instant(t, '+02')", ps::to_instant(t, "+02")},
        {"days_between(d, t)", ps::days_between(d, t)},
        {"seconds_between('2024-01-31', t)", ps::seconds_between(day, t)},
        {"d + days(7)", d + std::chrono::days(7)},
        {"at - minutes(90)", at - 90min}};

    for (twins const& each : all) {
        ps::detail::parsed_rules const parsed({"", each.text});
        ps::detail::term const checked =
            ps::detail::expression_checker(parsed.source, ps::schema_of<sample>()).check(parsed.rules.at(0));
        std::mt19937_64 random(6);
        std::set<string> seen;
        ps::detail::rule_row state;
        for (int count = 0; count < 600; ++count) {
            vector<cell> const cells = random_row(random);
            state.start(cells.data());
            string const wanted = outcome([&] { return each.compiled(cells.data(), state.memory); });
            string const found = outcome([&] { return checked.evaluate(state); });
            if (found != wanted)
                FAIL(each.text << " gives " << found << " and not " << wanted << " for "
                               << ps::detail::text_of_row(cells.data(), ps::schema_of<sample>()));
            seen.insert(found);
        }
        INFO(each.text);
        CHECK(seen.size() > 1);
    }
}

TEST_CASE("groups of text rules keep and report the rows that compiled ones do") {
    using item = row<field<"i", optional<int64_t>>, field<"j", int64_t>, field<"s", optional<string>>>;
    std::mt19937_64 random(7);
    string input = "i,j,s\n";
    for (int count = 0; count < 200; ++count) {
        auto const bits = random();
        input += fmt::format("{},{},{}\n", bits % 5 == 0 ? "" : fmt::to_string(bits / 5 % 9), bits / 45 % 9,
                             string(bits / 405 % 4, 'x'));
    }
    ps::pipeline<item> const compiled =
        from_csv<item>(input) |
        ps::validate(i < 8, ps::when(i > 5, ps::not_null<"s", "i">, j != 1),
                     ps::named("two", ps::at_least(2, i > 0, ps::warn(j > 4), j > 1), "too few"),
                     ps::named("soft", ps::warn(ps::all_of(i != j, j < 8))),
                     ps::named("any", ps::any_of(j != 3, i == 3)));
    ps::pipeline<item> const written = from_csv<item>(input) | ps::validate(ps::text_rules(R"(
        i < 8
        when(i > 5, not_null(s, i), j != 1)
        named('two', at_least(2, i > 0, warn(j > 4), j > 1), 'too few')
        named('soft', warn(all_of(i != j, j < 8))); named('any', any_of(j != 3, i == 3)))"));

    auto const run = [](ps::pipeline<item> const& rows, ps::run_options options) {
        string kept;
        string rejects;
        options.bad_rows = ps::divert(ps::csv(ps::to_memory(rejects)));
        ps::summary done = (rows | ps::write(ps::csv(ps::to_memory(kept)))).run(options);
        string const stage = std::exchange(done.stages[1].name, "");
        for (std::size_t found = 0; (found = rejects.find(stage)) != string::npos;) rejects.erase(found, stage.size());
        CHECK((done.bad > 20 && done.written > 20 && done.warnings > 20));
        return kept + rejects + to_text(done);
    };
    string const wanted = run(compiled, {});
    for (ps::run_options const& options : schedules()) {
        CHECK(run(written, options) == wanted);
        CHECK(error_of([&] { return written.run(options); }) == error_of([&] { return compiled.run(); }));
    }
}

} // namespace test::rules_differential
