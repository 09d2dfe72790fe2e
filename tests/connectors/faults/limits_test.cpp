#include "targets.hpp"

#include <penstock/stages/distinct.hpp>
#include <penstock/stages/join.hpp>

#include <ctime>

namespace test::faults::limits {

TEST_CASE("an input that expands too far is refused, unless its place allows it") {
    for (string const name : {"in.csv.gz", "in.csv.zst"}) {
        string packed;
        ps::transaction outputs;
        auto const out = ps::place(ps::to_memory(packed, name)).write({outputs});
        out->write("id,name\n1," + string(1 << 20, 'x') + '\n');
        out->finish();
        outputs.prepare();
        outputs.commit();
        auto const outcome = [&](ps::expansion_limits limits) {
            return error_of([&] {
                return ps::extract<item>(ps::csv(ps::place(ps::from_memory(packed, name), limits))).run({ps::discard});
            });
        };
        CHECK(outcome({}) == "no error");
        CHECK_THAT(outcome({.max_ratio = 50, .unchecked_size = 1000}),
                   has(name + ": it expands to more than 50 times") && has(".max_ratio"));
        CHECK(outcome({.max_ratio = 100'000, .unchecked_size = 1000}) == "no error");
    }
}

constexpr std::size_t key_count = 4096;

/// Families of keys that collide under a hash with no secret, or one that skips or merely adds up parts of a key.
string crafted_key(int family, std::size_t i) {
    string const digits = fmt::format("{:08}", i);
    if (family == 0) return string(7, 'a') + digits;
    if (family == 1) return string(100, 'a') + digits + string(100, 'a');
    string key(family == 2 ? 58 : 0, 'a');
    for (std::size_t bit = 0; bit < 12; ++bit) {
        std::size_t const part = family == 2 ? 16 : 8;
        bool const is_set = (i >> bit & 1) != 0;
        key += string(part, is_set ? 'x' : 'y') + string(part, is_set ? 'y' : 'x');
    }
    return key;
}

/// The most keys of a family that share one of `key_count` buckets.
std::size_t fullest_bucket(int family, ps::detail::hash_words const& secret) {
    vector<std::size_t> buckets(key_count);
    ps::arena memory;
    for (std::size_t i = 0; i < key_count; ++i) {
        ps::buffer<char> key;
        ps::detail::pack<true>(key, ps::cell::of_text(memory.copy(crafted_key(family, i))));
        ps::detail::close_key(key, 0);
        ++buckets[ps::detail::hashed_key(key.text(), secret).hash % key_count];
    }
    return std::ranges::max(buckets);
}

TEST_CASE("keys that are crafted to collide are spread by the secret") {
    // Whoever knew the secret could make one factor of each product zero.
    ps::detail::hash_words known{};
    known.fill(ps::detail::load_word("\x0F"
                                     "aaaaaaa"));
    CHECK(fullest_bucket(0, known) == key_count);
    for (int const family : {0, 1, 2, 3}) CHECK(fullest_bucket(family, ps::detail::hash_secret()) < 20);
}

TEST_CASE("group, distinct and join take linear time on crafted keys, and keep their order") {
    auto const ticks = [](std::size_t count) {
        // The integers are equal in their lowest 32 bits.
        string lines;
        for (std::size_t i = 0; i < count; ++i) lines += fmt::format("{},{}\n", i << 32, crafted_key(0, i));
        std::clock_t const start = std::clock();
        ps::pipeline<item> const rows = items(lines) | ps::group_by(ps::by<"id">, ps::max<"name">) |
                                        ps::distinct<"name"> | ps::semi_join(items(lines), ps::on<"id">);
        CHECK((to_csv(rows, {.threads = 1}) == "id,name\n" + lines));
        return std::clock() - start;
    };
    CHECK(ticks(16000) < 64 * ticks(1000));
}

} // namespace test::faults::limits
