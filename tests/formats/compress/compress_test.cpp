#include "support/test.hpp"

#include <penstock/compress.hpp>
#include <penstock/lines.hpp>

namespace test::compress {

struct codec {
    string extension;
    string program;

    /// What the real program makes of `bytes`.
    string run(string const& flags, string const& bytes) const {
        folder const here;
        string const command =
            fmt::format("{} -q -c {} < '{}' > '{}'", program, flags, here.put("in", bytes), here / "out");
        REQUIRE(std::system(command.c_str()) == 0);
        return contents(here / "out");
    }

    string read(string const& packed, ps::run_options const& schedule = {}) const {
        return to_csv(ps::extract<ps::untyped>(ps::csv(ps::from_memory(packed, "in.csv" + extension))), schedule);
    }
};

vector<codec> const codecs{{".gz", "gzip"}, {".zst", "zstd"}};

/// Random rows, and then alike ones, of which a few packed bytes make many blocks.
string table(int rows) {
    std::mt19937_64 next(7); // NOLINT(cert-msc51-cpp)
    string text = "k,v\n";
    for (int i = 0; i < rows; ++i)
        text += i < rows / 2 ? fmt::format("{},{:x}\n", next(), next()) : string(60, 'k') + ",v\n";
    return text;
}

TEST_CASE("What gzip and zstd pack is read, and what is written they unpack") {
    for (codec const& each : codecs) {
        for (int const rows : {0, 20, 16'000}) {
            string const text = table(rows);
            string const theirs = each.run("", text);
            std::set<string> ours;
            for (ps::run_options schedule : schedules()) {
                schedule.morsel_size *= rows > 20 ? 3000 : 1;
                CHECK((each.read(theirs, schedule) == text));
                string packed;
                (from_csv<ps::untyped>(text) | ps::write(ps::csv(ps::to_memory(packed, "out.csv" + each.extension))))
                    .run(schedule);
                ours.insert(packed);
            }
            CHECK(ours.size() == 1);
            CHECK((each.run("-d", *ours.begin()) == text));
        }
    }
}

TEST_CASE("A long output is the same bytes on any number of threads") {
    string text = table(4000);
    while (text.size() < 5 << 20) text += text.substr(text.find('\n', text.size() / 3) + 1);
    for (codec const& each : codecs) {
        std::set<string> ours;
        for (std::size_t const threads : {1, 3}) {
            string packed;
            ps::transaction outputs;
            auto const out = ps::detail::compression_for("out" + each.extension)
                                 ->compress(ps::to_memory(packed).write({outputs}), threads);
            for (std::size_t at = 0; at < text.size(); at += 7001 * threads)
                out->write(text.substr(at, 7001 * threads));
            out->finish();
            outputs.commit();
            ours.insert(packed);
        }
        CHECK(ours.size() == 1);
        CHECK((each.run("-d", *ours.begin()) == text));
    }
}

TEST_CASE("A run that fails while zstd's threads are at work leaves nothing") {
    folder const here;
    string text = "v\n";
    for (int i = 0; i < 3000; ++i) text += string(1000, 'a') + '\n';
    auto const copy = from_csv<ps::untyped>(text + "\"") | ps::write(ps::csv(here / "out.csv.zst"));
    CHECK_THAT(error_of([&] { return copy.run({.threads = 2}); }), has("never closed"));
    CHECK(here.listing().empty());
}

/// Gives its bytes a few at a time, as a slow pipe does.
struct trickle final : ps::byte_reader {
    string bytes;
    std::size_t step;

    trickle(string all, std::size_t at_once) : bytes(std::move(all)), step(at_once) {}
    std::size_t read(char* into, std::size_t most) override {
        std::size_t const count = bytes.copy(into, std::min(step, most));
        bytes.erase(0, count);
        return count;
    }
};

TEST_CASE("A gzip header with every optional part is read in pieces of any size") {
    string const text = table(20);
    // Extra data, a name, a comment and the header's own checksum.
    string const header("\x1F\x8B\x08\x1E\0\0\0\0\0\x03\x06\0ab\x02\0cdname\0note\0\xDF\xA8", 30);
    string const member = header + codecs[0].run("-n", text).substr(10);
    REQUIRE(codecs[0].run("-d", member) == text);
    for (std::size_t step = 1; step < 40; ++step) {
        ps::detail::expanding_reader<ps::detail::gzip_expander> packed(
            {"in.gz", std::make_unique<trickle>(member + member, step)});
        ps::buffer<char> plain;
        while (packed.read_into(plain, step) > 0) {}
        CHECK(plain.text() == text + text);
    }
}

TEST_CASE("Packed files that were joined read as one") {
    for (codec const& each : codecs)
        for (ps::run_options const& schedule : schedules())
            CHECK(each.read(each.run("", "k,v\n1,") + each.run("", "") + each.run("-9", "2\n3,4\n"), schedule) ==
                  "k,v\n1,2\n3,4\n");
    CHECK(codecs[0].read(codecs[0].run("", "k\n1\n") + string(200'000, '\0')) == "k\n1\n");
    string const skippable("\x50\x2A\x4D\x18\x02\0\0\0ab", 10);
    CHECK(codecs[1].read(skippable + codecs[1].run("", "k\n1\n") + skippable) == "k\n1\n");
}

TEST_CASE("Packed data that is cut off or damaged is an error, and nothing is written") {
    folder const here;
    string const target = here.put("out.csv", "old");
    for (codec const& each : codecs) {
        auto const problem = [&](string const& packed) {
            auto const copy = ps::extract<ps::untyped>(ps::csv(ps::from_memory(packed, "in" + each.extension))) |
                              ps::write(ps::csv(target));
            return error_of([&] { return copy.run({ps::discard}); });
        };
        string const one = each.run("", table(4));
        for (std::size_t size = 0; size < 2 * one.size(); ++size)
            if (size != one.size())
                CHECK(problem((one + one).substr(0, size)) ==
                      fmt::format("in{}: the {} data is cut off after {} bytes", each.extension, each.program, size));
        string large = each.run("", table(8000));
        CHECK_THAT(problem(large.substr(0, large.size() - 1)), has("cut off"));
        large[large.size() - (each.program == "gzip" ? 6 : 2)] ^= 1; // In the checksum.
        for (string const& packed : {large, one + "more text", table(4)})
            CHECK_THAT(problem(packed), has("data cannot be read at byte"));
    }
    CHECK(contents(target) == "old");
    CHECK(here.listing() == "out.csv");
}

TEST_CASE("Compression goes with globs, capitals, encodings and other formats") {
    folder const here;
    here.put("a.log", "1\n");
    here.put("b.log.GZ", codecs[0].run("", "\xE9\n"));
    here.put("c.log.zst", codecs[1].run("", "3\n"));
    auto const logs =
        ps::extract<ps::untyped>(ps::lines(here / "*.log*", {.encoding = "LATIN1", .pattern = "(?<a>.)(?<b>x)?"}));
    (logs | ps::write(ps::csv(here / "out.tsv.gz", {.encoding = "LATIN1"}))).run();
    CHECK(codecs[0].run("-d", contents(here / "out.tsv.gz")) == "a\tb\n1\t\n\xE9\t\n3\t\n");
}

} // namespace test::compress
