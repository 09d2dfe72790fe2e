#pragma once

#include <penstock/schema/columns.hpp>
#include <penstock/value/simd.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// The numbers, texts and columns that checkpoints are made of. docs/checkpoints.md describes these bytes, and later
// releases must read them.
namespace penstock::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints store words as they stand in memory");
static_assert(static_cast<int>(kind::text) == 10 && static_cast<int>(kind::any) == 17,
              "checkpoints store these numbers, so a new kind goes last");

/// Any change within one word changes the result.
inline std::uint64_t mix_word(std::uint64_t sum, std::uint64_t word) {
    return std::rotl((sum ^ word) * 0x9E3779B97F4A7C15, 29);
}

/// Finds damage and change. It is no defence against forgery.
inline std::uint64_t checksum(std::string_view bytes, std::uint64_t sum = 1) {
    sum = mix_word(sum, bytes.size());
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) sum = mix_word(sum, load_word<std::uint64_t>(&bytes.front()));
    std::uint64_t rest = 0;
    bytes.copy(reinterpret_cast<char*>(&rest), bytes.size());
    return mix_word(sum, rest);
}

[[noreturn]] inline void fail_damaged(std::string_view path) {
    fail(cause::data, "{}: the checkpoint is damaged or cut short; delete it, or run from the start", path);
}

/// Appends the parts of a block.
struct encoder {
    buffer<char> bytes;

    void number(std::uint64_t value) {
        char* out = bytes.room(10);
        for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
        *out++ = static_cast<char>(value);
        bytes.end_at(out);
    }
    void flag(bool value) { number(value ? 1 : 0); }
    void integer(std::int64_t value) {
        number(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
    }
    void text(std::string_view value) {
        number(value.size());
        bytes.append(value);
    }

    void columns(schema const& all) {
        number(all.size());
        for (column const& each : all) {
            text(each.name);
            number(static_cast<std::uint64_t>(each.type));
            for (bool const value : {each.nullable, each.tells_absent, each.is_signed}) flag(value);
            for (int const value : {each.bits, each.scale}) integer(value);
            columns(each.children);
            number(each.levels.size());
            for (std::string const& level : each.levels) text(level);
        }
    }
};

/// Takes the parts of a block, and throws where they are not there. Texts point into the block.
class decoder {
public:
    /// Deeper than any type that a compiler takes.
    static constexpr std::size_t most_depth = 200;

    decoder(std::string_view bytes, std::string_view path) : rest_(bytes), path_(path) {}

    bool at_end() const { return rest_.empty(); }
    void require(bool holds) const {
        if (!holds) [[unlikely]]
            fail_damaged(path_);
    }

    std::uint64_t number() {
        std::uint64_t value = 0;
        for (int shift = 0;; shift += 7) {
            require(!rest_.empty() && shift < 64);
            auto const byte = static_cast<unsigned char>(rest_.front());
            rest_.remove_prefix(1);
            value |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) return value;
        }
    }
    std::uint64_t number_below(std::uint64_t limit) {
        std::uint64_t const value = number();
        require(value < limit);
        return value;
    }
    /// The number of things that follow, each of a byte or more.
    std::size_t count() { return number_below(rest_.size()); }
    bool flag() { return number_below(2) == 1; }
    kind type() { return static_cast<kind>(number_below(static_cast<std::uint64_t>(kind::any) + 1)); }
    std::int64_t integer() {
        std::uint64_t const value = number();
        return static_cast<std::int64_t>(value >> 1 ^ -(value & 1));
    }
    std::string_view text() {
        std::size_t const size = number();
        require(size <= rest_.size());
        return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    }

    schema columns(std::size_t depth = 0) {
        require(depth < most_depth);
        schema all;
        for (std::size_t left = count(); left > 0; --left) {
            column& each = all.emplace_back();
            each.name = text();
            each.type = type();
            for (bool* const value : {&each.nullable, &each.tells_absent, &each.is_signed}) *value = flag();
            for (int* const value : {&each.bits, &each.scale}) *value = static_cast<int>(integer());
            each.children = columns(depth + 1);
            each.levels.resize(count());
            for (std::string& level : each.levels) level = text();
        }
        return all;
    }

private:
    std::string_view rest_;
    std::string_view path_;
};

} // namespace penstock::detail
