#include "support/test.hpp"

namespace test::elements {

enum class size : std::uint8_t { small, large };

struct code {
    int number = 0;
    bool operator==(code const&) const = default;
};

struct point {
    BOOST_HANA_DEFINE_STRUCT(point, (int, x), (string, name));
    bool operator==(point const&) const = default;
};

} // namespace test::elements

template <>
struct penstock::cell_type<test::elements::size> {
    using size = test::elements::size;
    static constexpr std::pair<std::string_view, size> names[] = {{"S", size::small}, {"L", size::large}};
};

template <>
struct penstock::cell_type<test::elements::code> {
    using stored = std::string;
    static stored store(test::elements::code value) { return fmt::format("C-{}", value.number); }
    static test::elements::code load(std::string_view text) {
        if (!text.starts_with("C-")) throw std::invalid_argument("a code starts with C-");
        return {std::stoi(std::string(text.substr(2)))};
    }
};

namespace test::elements {

using everything =
    row<field<"b", bool>, field<"i", std::int16_t>, field<"u", std::uint64_t>, field<"f", float>, field<"d", double>,
        field<"s", string>, field<"m", ps::decimal<4>>, field<"day", ps::date>, field<"t", ps::timestamp>,
        field<"at", ps::instant>, field<"raw", ps::bytes>, field<"o", optional<string>>,
        field<"list", vector<optional<string>>>, field<"flags", vector<bool>>, field<"p", optional<point>>,
        field<"size", size>, field<"code", code>>;

TEST_CASE("every cell type survives CSV") {
    std::mt19937_64 random(5);
    vector<string> const pieces = {"a", " ", ",", "\"", "\n", "\r", "é", "NA", "\\", string(1, '\0'), string(50, 'x')};
    auto const text = [&] {
        string made;
        for (auto count = random() % 5; count > 0; --count) made += pieces[random() % pieces.size()];
        return made;
    };
    auto const maybe = [&](auto const& value) { return random() % 3 == 0 ? std::nullopt : optional(value); };
    vector<everything> rows;
    rows.reserve(300);
    for (int i = 0; i < 300; ++i) {
        auto const micros = static_cast<int64_t>(random()) >> 8;
        rows.emplace_back(
            i % 2 == 0, static_cast<std::int16_t>(random()), random(),
            std::bit_cast<float>(static_cast<std::uint32_t>(random() >> 34)), std::bit_cast<double>(random() >> 2),
            text(), ps::decimal<4>::from_units(static_cast<int64_t>(random())), ps::date::from_days(i * 999 - 99999),
            ps::timestamp::from_micros(micros), ps::instant::from_micros(-micros),
            ps::bytes{text() + string(i % 2, '\xFF')}, maybe(text()), vector<optional<string>>(i % 3, maybe(text())),
            vector<bool>(i % 3, i % 2 == 0), maybe(point{i, text()}), static_cast<size>(i % 2), code{i});
    }
    CHECK(((from_csv<everything>(to_csv(rows)) | ranges::to_vector) == rows));
}

TEST_CASE("a user's type refuses values with its own words") {
    using tagged = row<field<"size", size>, field<"code", code>>;
    CHECK(error_of([] { return from_csv<tagged>("size,code\nM,7\n").run(); }) ==
          R"x(in.csv:2: column "size": "M" is not allowed (the choices are S, L); )x"
          R"x(column "code": "7" is not allowed (a code starts with C-))x");
}

TEST_CASE("a Hana struct is a schema") {
    CHECK((from_csv<point>("name,x\na,1\n") | ranges::to_vector) == vector<point>{{1, "a"}});
    CHECK(ps::to_text(point{1, "a"}) == R"({"x":1,"name":"a"})");
}

#if BOOST_VERSION >= 108400
struct plain_point {
    int x = 0;
    string name;
};

TEST_CASE("a plain aggregate is a schema") {
    auto const points = from_csv<plain_point>("name,x\na,1\nb,2\n") | ps::filter(col<"x"> > 1) | ranges::to_vector;
    CHECK(to_csv(points) == "x,name\n2,b\n");
}

TEST_CASE("a local aggregate passes through") {
    struct local {
        int x;
    };
    CHECK(ps::transform([](local const& each) { return each.x; })(local{4}) == 4);
}
#endif

TEST_CASE("run-time columns outlive their run") {
    auto const rows = from_csv<ps::untyped>("a,b\n007,\n") | ranges::to_vector;
    ps::columns const& cells = rows.at(0)[col<"*">];
    CHECK(cells[0].label() == "a");
    CHECK(cells["a"].text() == "007");
    CHECK(ps::get<int>(cells["a"]) == 7);
    CHECK(cells["b"].is_null());
    CHECK_THAT(error_of([&] { return cells["c"]; }), has("no column \"c\""));
    CHECK(to_csv(rows) == "a,b\n007,\n");
}

} // namespace test::elements
