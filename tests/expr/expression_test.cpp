#include "support/test.hpp"

#include <penstock/zones.hpp>

namespace test::expressions {

using namespace std::chrono_literals;
using sample = row<field<"n", int64_t>, field<"u", std::uint64_t>, field<"x", double>, field<"m", ps::decimal<2>>,
                   field<"s", string>, field<"none", optional<int>>, field<"some", optional<string>>,
                   field<"t", ps::timestamp>, field<"at", ps::instant>>;

sample const& the_row() {
    static sample const one{7,
                            UINT64_MAX,
                            0.5,
                            ps::decimal<2>("10.10"),
                            " Müller ",
                            std::nullopt,
                            "v",
                            {2024, 8, 15, 19, 14, 56},
                            ps::instant::utc({2024, 10, 27, 1, 20})};
    return one;
}

/// The value of an expression on that row, as text.
template <ps::expression Expression>
string value(Expression const& expression) {
    ps::arena memory;
    try {
        return ps::to_text(ps::detail::to_node(expression).evaluate(ps::detail::lend<sample>(the_row()), memory));
    } catch (ps::error const& problem) {
        return problem.what();
    }
}

template <class... Expressions>
string values(Expressions const&... expressions) {
    return fmt::format("{}", fmt::join(vector<string>{value(expressions)...}, "|"));
}

constexpr auto n = col<"n">;
constexpr auto m = col<"m">;
constexpr auto s = col<"s">;
constexpr auto t = col<"t">;
constexpr auto none = col<"none">;

TEST_CASE("arithmetic") {
    CHECK(values(n + 1, 1 - n, n / 2, n % 4, -n, abs(-m), n * col<"x">) == "8|-6|3.5|3|-7|10.10|3.5");
    CHECK(values(m * n, m * m, m - 10, m / 4, ps::round<1>(m * m), none + 1) == "70.70|102.0100|0.10|2.525|102.0|null");
    CHECK(values(n * INT64_MAX, n / 0, col<"x"> * 1e308 * 8) ==
          "7 * 9223372036854775807 overflows 64 bits|division by zero|a result overflows a double");
}

TEST_CASE("comparisons go by value") {
    CHECK(values(m == 10.1, m > 10, col<"u"> > -1, n + (int64_t{1} << 53) == 0x1p53 + 8, t > ps::date(2024, 8, 15),
                 n % 2 != 0) == "true|true|true|false|true|true");
    CHECK(values(between(n, 7, 7.5), one_of(col<"some">, "a", "v"), none == 1, ps::lookup(n, vector{9, 7}),
                 ps::lookup(s, vector<string>{"x"})) == "true|true|null|true|false");
}

TEST_CASE("logic has three values and is lazy") {
    CHECK(values(none > 1 && n < 0, none > 1 && n > 0, none > 1 || n > 0, !(none > 1), n < 0 && n / 0 > 1) ==
          "false|null|true|null|false");
    CHECK(values(is_null(none), is_not_null(col<"some">), coalesce(none, none, m), least(n, m), greatest(s, "a")) ==
          "true|true|10.10|7.00|a");
    CHECK(values(if_else(n > 0, "up", s), if_else(none > 0, n / 0, 2), if_else(n < 0, n, ps::null)) == "up|2.0|null");
}

TEST_CASE("text functions count characters") {
    CHECK(values(length(s), upper(trim(s)), lower(s + "É"), substring(s, 2, 2), substring(s, -3),
                 replace_text(s, "l", "LL")) == "8|MÜLLER| müller é|ül|er | MüLLLLer ");
    CHECK(values(contains(s, "ül"), starts_with(s, "M"), ends_with(s, " "), matches(s, " M.l+er "), matches(s, "M")) ==
          "true|false|true|true|false");
    CHECK(values(is_email(trim(s) + "@example.org"), is_email(s + "@example.org"), is_email(trim(s) + "@example"),
                 is_email(trim(s) + "@a..b")) == "true|false|false|false");
    CHECK_THAT(error_of([] { return matches(s, "("); }), has("is not valid"));
}

TEST_CASE("calendar functions") {
    CHECK(values(ps::year(t), ps::quarter(t), ps::month(t), ps::day(t), ps::weekday(t), ps::hour(t), ps::minute(t),
                 ps::second(t), ps::date_of(t)) == "2024|3|8|15|4|19|14|56|2024-08-15");
    CHECK(values(truncate(t, ps::period::quarter), truncate(ps::date_of(t), ps::period::week), t + 5h,
                 days_between(ps::date(2024, 8, 1), t),
                 seconds_between(t, t + 1500ms)) == "2024-07-01 00:00:00|2024-08-12|2024-08-16 00:14:56|14|1.5");
}

TEST_CASE("the repeated hour is two hours") {
    auto const at = col<"at">;
    CHECK(values(truncate(at - 1h, ps::period::hour, "Europe/Paris"), truncate(at, ps::period::hour, "Europe/Paris"),
                 truncate(at, ps::period::day, "Europe/Paris"),
                 ps::hour(at, "GMT+08")) == "2024-10-27T00:00:00Z|2024-10-27T01:00:00Z|2024-10-26T22:00:00Z|9");
    CHECK_THAT(value(to_instant(ps::local_time(at, "Europe/Paris"), "Europe/Paris")), has("repeated"));
}

TEST_CASE("an expression prints as it was written") {
    CHECK(ps::detail::wording_of((n + 1) * 2 > m && !contains(s, "a")).text ==
          R"((((n + 1) * 2) > m) && !(contains(s, "a")))");
}

} // namespace test::expressions
