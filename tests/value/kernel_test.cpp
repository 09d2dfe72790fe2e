#include "support/test.hpp"

#include <penstock/value/key_table.hpp>
#include <penstock/value/read_fast.hpp>
#include <penstock/value/utf8_check.hpp>
#include <penstock/value/write_scalar.hpp>

#include <ctime>
#include <map>

// The fast paths against plain versions, on seeded input and at every vector width.
namespace test::kernels {

using namespace ps::detail;

template <class Check>
void at_each_width(Check check) {
    for (int const bits : {128, 256, 512}) {
        vector_bits_limit = bits;
        std::mt19937_64 random(bits);
        check(random);
    }
}

TEST_CASE("UTF-8 validation finds the first bad byte") {
    vector<string> const good = {"a",           "plain text ", "é", "€", "😀", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF",
                                 "\xE0\xA0\x80"};
    vector<string> const bad = {"\x80",         "\xC0\xAF",         "\xC3",
                                "\xE2\x82",     "\xED\xA0\x80",     "\xF4\x90\x80\x80",
                                "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xFF"};
    at_each_width([&](auto& random) {
        for (int round = 0; round < 2000; ++round) {
            string text;
            for (auto count = random() % 90; count > 0; --count)
                text += good[random() % (round % 2 == 0 ? 3 : good.size())];
            REQUIRE(find_invalid_utf8(text) == nowhere);
            REQUIRE(find_invalid_utf8(text + bad[random() % bad.size()] + string(random() % 130, 'z')) == text.size());
        }
    });
}

TEST_CASE("fast numbers agree with the C library") {
    at_each_width([](auto& random) {
        int taken = 0;
        for (int round = 0; round < 20000; ++round) {
            string text;
            for (auto count = 1 + random() % 17; count > 0; --count)
                text += "0123456789012345678901234567.-e/:"[random() % 33];
            ps::arena memory;
            char const* const padded = memory.copy(text).data();
            double real = 0;
            int64_t whole = 0;
            char* end = nullptr;
            if (with_widest_bytes(
                    [&]<class Bytes>(Bytes) { return fast_real<Bytes>(padded, text.size(), '.', real); })) {
                ++taken;
                if (real != std::strtod(text.c_str(), &end) || *end != 0) FAIL(text);
            }
            if (with_widest_bytes([&]<class Bytes>(Bytes) { return fast_integer<Bytes>(padded, text.size(), whole); }))
                if (whole != std::strtoll(text.c_str(), &end, 10) || *end != 0) FAIL(text);
        }
        CHECK(taken > 4000);
    });
}

TEST_CASE("numbers are written so that they read back") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 20000; ++round) {
        auto const whole = static_cast<int64_t>(random()) >> (round % 64);
        double const real = round % 3 != 0 ? static_cast<double>(whole) / 1000 : std::bit_cast<double>(random() >> 2);
        if (ps::to_text(whole) != std::to_string(whole) || std::strtod(ps::to_text(real).c_str(), nullptr) != real)
            FAIL(whole << ' ' << real);
    }
    CHECK(ps::to_text(578.24) == "578.24");
    CHECK(ps::to_text(ps::decimal<18>::from_units(INT64_MIN)) == "-9.223372036854775808");
}

TEST_CASE("timestamps agree with the C library in all years") {
    std::mt19937_64 random(2);
    int taken = 0;
    for (int round = 0; round < 20000; ++round) {
        std::time_t const second =
            first_day * 86'400 + static_cast<int64_t>(random() % ((last_day - first_day + 1) * 86'400));
        std::tm parts{};
        ::gmtime_r(&second, &parts);
        string const text = fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", parts.tm_year + 1900, parts.tm_mon + 1,
                                        parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
        if (ps::to_text(ps::timestamp::from_micros(second * micros_per_second)) != text) FAIL(text);
        if (int64_t micros = 0; fast_timestamp(text.data(), micros))
            taken += micros == second * micros_per_second ? 1 : -20000;
    }
    CHECK(taken > 19900);
}

TEST_CASE("sums of doubles are exact in any order") {
    std::mt19937_64 random(3);
    vector<double> values = {0.1, 1e-320};
    for (int i = 0; i < 300; ++i) {
        double const value = std::ldexp(static_cast<double>(random() >> 11), i * 2040 / 300 - 1070);
        values.insert(values.end(), {value, -value});
    }
    for (int round = 0; round < 20; ++round) {
        std::ranges::shuffle(values, random);
        std::array<exact_sum, 2> parts;
        for (double const value : values) parts[random() % 2].add(value);
        parts[0].add(parts[1]);
        CHECK(parts[0].rounded() == 0.1);
    }
    exact_sum tie;
    for (double const value : {1.0, 0x1p-53, 0x1p-400}) tie.add(value);
    CHECK(tie.rounded() == 1 + 0x1p-52);
    exact_sum huge;
    for (double const value : {1e308, 1e308}) huge.add(value);
    CHECK_THAT(error_of([&] { return huge.rounded(); }), has("overflows"));
}

TEST_CASE("a key table agrees with a map") {
    std::mt19937_64 random(4);
    std::map<string, char*> known;
    key_table table(8);
    key_batch batch;
    for (int round = 0; round < 100; ++round) {
        ps::arena memory;
        vector<ps::cell> cells;
        for (int i = 0; i < 300; ++i) {
            string text(random() % (i % 3 == 0 ? 260 : 20), 'k');
            if (!text.empty()) text[random() % text.size()] = static_cast<char>(round % 3);
            cells.push_back(ps::cell::of_text(memory.copy(text)));
        }
        batch.assign(cells.data(), 1, cells.size(), vector<std::size_t>{0});
        table.add_all(batch.keys(), [&](std::size_t i, char* entry, bool is_new) {
            auto const [found, added] = known.emplace(cells[i].text(), entry);
            if (added != is_new || found->second != entry) FAIL(round);
        });
    }
    CHECK(table.size() == known.size());
}

} // namespace test::kernels
