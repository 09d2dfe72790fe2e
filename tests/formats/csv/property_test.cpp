#include "support/test.hpp"

#include <penstock/value/wide_bytes.hpp>

// The result depends on neither threads, morsel size, vector width, the kind of input nor the way it is run.
namespace test::csv_properties {

using record = row<field<"line", int>, field<"a", string>, field<"n", int>, field<"b", string>>;

/// A stream that gives at most `step` bytes at a time.
struct trickle final : ps::place_kind {
    struct drip final : ps::byte_reader {
        std::string_view rest;
        std::size_t step = 1;

        std::size_t read(char* into, std::size_t most) override {
            std::size_t const count = rest.copy(into, std::min(most, step));
            rest.remove_prefix(count);
            return count;
        }
    };
    string text;
    std::size_t step;

    trickle(string bytes, std::size_t size) : text(std::move(bytes)), step(size) {}
    string name() const override { return "in.csv"; }
    ps::input_series read(ps::cancellation const&) const override {
        return [this, opened = false]() mutable -> optional<ps::input> {
            if (std::exchange(opened, true)) return std::nullopt;
            auto bytes = std::make_unique<drip>();
            bytes->rest = text;
            bytes->step = step;
            return ps::input{name(), std::move(bytes)};
        };
    }
};

/// A file, and the good rows that it was made from.
struct sample {
    string text = "a,n,b\n";
    vector<record> rows;

    sample(std::mt19937_64& random, std::size_t size) {
        int line = 2;
        auto const put_field = [&] {
            static vector<string> const bare = {"x", "é", "y\"", "z\"\"z", "1 2", string(70, 'w')};
            static vector<string> const special = {"\n", "\r\n", "\rq", ",", "\"", "\n7,7,7\n", " "};
            bool const quoted = random() % 2 == 0;
            string value;
            for (auto count = random() % 4; count > 0; --count)
                value +=
                    quoted && random() % 2 == 0 ? special[random() % special.size()] : bare[random() % bare.size()];
            text += quoted ? "\"" : "";
            for (char const c : value) text.append(quoted && c == '"' ? 2 : 1, c);
            text += quoted ? "\"" : "";
            line += static_cast<int>(std::ranges::count(value, '\n') + std::ranges::count(value, 'q'));
            return value;
        };
        while (text.size() < size) {
            int const first_line = line++;
            int const number = static_cast<int>(random() % 1000);
            string const a = put_field();
            text += number % 9 == 0 ? ",bad," : fmt::format(",{},", number);
            string const b = put_field();
            text += std::array{"\n", "\r\n", "\r"}[random() % 3];
            if (number % 9 != 0 && number > 99) rows.emplace_back(first_line, a, number, b);
        }
    }
};

void check_schedules(sample const& input, vector<std::size_t> const& morsel_sizes, std::mt19937_64& random) {
    string const expected = to_csv(input.rows);
    string rejects;
    ps::bad_row_policy const policy = ps::divert(ps::csv(ps::to_memory(rejects)));
    std::set<string> reports;
    for (std::size_t const size : morsel_sizes) {
        for (std::size_t const threads : {1, 4}) {
            ps::detail::vector_bits_limit = 128 << random() % 3;
            ps::place const where = random() % 2 == 0 ? ps::from_memory(input.text, "in.csv")
                                                      : trickle(input.text, 1 + random() % (2 * size));
            auto const rows =
                ps::extract<record>(ps::csv(where, {.line_column = "line"})) | ps::validate(col<"n"> > 99);
            INFO(size << " bytes, " << threads << " threads");
            REQUIRE((to_csv(rows, {policy, 0, size, threads}) == expected));
            reports.insert(rejects);
            REQUIRE((to_csv(rows.rows({policy, 0, size, threads}) | ranges::to_vector) == expected));
            reports.insert(rejects);
        }
    }
    ps::detail::vector_bits_limit = 512;
    CHECK(reports.size() == 1);
}

TEST_CASE("the same bytes under every schedule") {
    for (unsigned seed = 0; seed < 6; ++seed) {
        INFO("seed " << seed);
        std::mt19937_64 random(seed);
        check_schedules(sample(random, 2000), {1, 2, 3, 5, 17, 63, 64, 65, 500, 100000}, random);
    }
}

TEST_CASE("the same bytes from an input that is read by position") {
    std::mt19937_64 random(7);
    check_schedules(sample(random, 90000), {7, 64, 1001, 30000}, random);
}

TEST_CASE("records that are copied are written as any others would be") {
    using mixed = row<field<"i", optional<int64_t>>, field<"x", double>, field<"m", ps::decimal<2>>,
                      field<"t", ps::timestamp>, field<"s", string>, field<"o", optional<string>>>;
    vector<string> const numbers = {"7",
                                    "-7",
                                    "0",
                                    "-0",
                                    "007",
                                    "+7",
                                    "1e2",
                                    "\"7\"",
                                    " 7",
                                    "7.",
                                    "7.0",
                                    "7.00",
                                    "7.5",
                                    "7.50",
                                    "-7.25",
                                    "0.25",
                                    "-0.00",
                                    "00.25",
                                    ".25",
                                    "0.0001",
                                    "0.00001",
                                    "100000000000.0",
                                    "10000000000.0",
                                    "",
                                    "NA"};
    vector<string> const texts = {"a",  "",       "\"\"",       "\"a\"",    "\"a,b\"",
                                  " a", "\" a\"", "\"a\"\"b\"", "\"a\nb\"", '"' + string(40, 'x') + ",\""};
    vector<vector<string>> const spellings = {
        numbers, numbers, numbers, {"2024-01-31T10:00:00", "2024-01-31"}, texts, texts, {"\r\n", "\r", "\n\n"}};
    vector<string> const usual = {"1", "1.5", "1.25", "2024-01-31 10:00:00", "a", "b", "\n"};
    string text = "i,x,m,t,s,o\n";
    for (std::size_t odd = 0; odd < usual.size(); ++odd)
        for (string const& spelling : spellings[odd])
            for (std::size_t i = 0; i < usual.size(); ++i)
                text += (i == odd ? spelling : usual[i]) + (i + 2 < usual.size() ? "," : "");
    for (string const& input : {text, text + "1,1.5,1.25,2024-01-31 10:00:00,a\"b,c\n"}) {
        ps::pipeline<mixed> const rows = from_csv<mixed>(input) | ps::filter(col<"x"> != 7.5);
        string const formatted = to_csv(rows.rows({ps::discard}) | ranges::to_vector);
        for (auto const& options : schedules(ps::discard)) CHECK(to_csv(rows, options) == formatted);
    }
}

TEST_CASE("a morsel may begin inside a quoted line break") {
    string text = "k,t\n";
    for (int i = 0; i < 2000; ++i) text += "7,\"up\n8,down\"\n";
    auto const counts = from_csv<row<field<"k", int>, field<"t", string>>>(text) | ps::group_by(ps::by<"k">, ps::count);
    for (auto const& options : schedules()) CHECK(to_csv(counts, options) == "k,count\n7,2000\n");
}

TEST_CASE("a stream's buffer may refill anywhere") {
    string const text = "p,q\r\n11,22\r\n33,44\r\n";
    for (std::size_t size = 1; size <= text.size(); ++size)
        CHECK(to_csv(ps::extract<ps::untyped>(ps::csv(trickle(text, size))), {.morsel_size = size}) ==
              "p,q\n11,22\n33,44\n");
}

} // namespace test::csv_properties
