#pragma once

#include <penstock/connectors/sql/connection.hpp>
#include <penstock/value/calendar.hpp>
#include <penstock/value/simd.hpp>
#include <penstock/value/write_text.hpp>

#include <boost/endian/conversion.hpp>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

// Values in PostgreSQL's binary and text forms.
namespace penstock::detail {

/// The built-in types' OIDs, which never change.
enum class postgres_type : std::uint32_t { // NOLINT(performance-enum-size): it holds any OID
    unknown = 0,
    boolean = 16,
    bytea = 17,
    name = 19,
    int8 = 20,
    int2 = 21,
    int4 = 23,
    text = 25,
    json = 114,
    float4 = 700,
    float8 = 701,
    bpchar = 1042,
    varchar = 1043,
    date = 1082,
    timestamp = 1114,
    timestamptz = 1184,
    numeric = 1700,
};

/// The kind of cell that a type's binary form matches; `any` for a type that travels as text.
inline kind kind_of(postgres_type type) {
    using enum postgres_type;
    switch (type) {
    case boolean: return kind::boolean;
    case bytea: return kind::bytes;
    case int2:
    case int4:
    case int8: return kind::integer;
    case float4:
    case float8: return kind::real;
    case numeric: return kind::decimal;
    case date: return kind::date;
    case timestamp: return kind::timestamp;
    case timestamptz: return kind::instant;
    case name:
    case text:
    case json:
    case bpchar:
    case varchar: return kind::text;
    default: return kind::any;
    }
}

inline sql_field postgres_field(std::string name, postgres_type type, int modifier) {
    if (type == postgres_type::numeric)
        return exact_field(std::move(name), (modifier - 4) >> 16, modifier < 4 ? -1 : (modifier - 4) & 0xFFFF);
    int const bits = type == postgres_type::int2                                    ? 16
                     : type == postgres_type::int4 || type == postgres_type::float4 ? 32
                                                                                    : 64;
    kind const own = kind_of(type);
    return {{.name = std::move(name), .type = own == kind::any ? kind::text : own, .nullable = true, .bits = bits},
            false,
            modifier >= 0 ? modifier : 6};
}

template <class Word>
Word load_big(char const* bytes) {
    return boost::endian::big_to_native(load_word<Word>(bytes));
}

template <class Word>
char* store_big(char* out, Word word) {
    return store_word(out, boost::endian::native_to_big(word));
}

inline constexpr std::int64_t postgres_first_day = days_since_1970(2000, 1, 1);

/// A time that is counted in `unit` microseconds from 2000; text for one that no cell holds.
inline cell postgres_time(kind type, std::int64_t count, std::int64_t unit, arena& memory) {
    int128 const micros = int128{count} * unit + postgres_first_day * micros_per_day;
    if (micros == static_cast<std::int64_t>(micros) && in_calendar(static_cast<std::int64_t>(micros)))
        return cell::of(type, static_cast<std::int64_t>(micros) / unit);
    return cell::of_text(memory.copy(count < 0 ? "before the year 1" : "after the year 9999"));
}

/// One padded field of a binary result, in which `numeric` and types without a kind have been cast to text.
[[gnu::always_inline]] inline cell read_postgres_value(postgres_type type, std::string_view field, arena& memory) {
    using enum postgres_type;
    char const* const at = field.data();
    switch (type) {
    case boolean: return cell::of(kind::boolean, *at != 0 ? 1 : 0);
    case bytea: return cell::of_text(field, kind::bytes);
    case int2: return cell::of(kind::integer, load_big<std::int16_t>(at));
    case int4: return cell::of(kind::integer, load_big<std::int32_t>(at));
    case int8: return cell::of(kind::integer, load_big<std::int64_t>(at));
    case float4: return cell::of_real(std::bit_cast<float>(load_big<std::uint32_t>(at)), 32);
    case float8: return cell::of_real(std::bit_cast<double>(load_big<std::uint64_t>(at)));
    case numeric: return exact_cell(field);
    case date: return postgres_time(kind::date, load_big<std::int32_t>(at), micros_per_day, memory);
    case timestamp:
    case timestamptz: return postgres_time(kind_of(type), load_big<std::int64_t>(at), 1, memory);
    default: return cell::of_text(field);
    }
}

/// Digits in base 10,000, after their count, the first one's power, the sign and the scale.
inline char* put_postgres_numeric(char* out, cell const& value) {
    bool const is_negative = value.type != kind::natural && value.integer < 0;
    auto const bits = static_cast<std::uint64_t>(value.integer);
    std::uint32_t const scale = value.type == kind::decimal ? value.size : 0;
    std::uint32_t const after_point = (scale + 3) / 4;
    uint128 rest =
        uint128{is_negative ? 0 - bits : bits} * static_cast<uint128>(powers_of_ten[after_point * 4 - scale]);
    std::uint16_t digits[8];
    std::uint32_t count = 0;
    for (; rest != 0; rest /= 10'000) digits[count++] = static_cast<std::uint16_t>(rest % 10'000);
    for (std::uint32_t const word : {count, count - after_point - 1, is_negative ? 0x4000U : 0U, scale})
        out = store_big(out, static_cast<std::uint16_t>(word));
    while (count > 0) out = store_big(out, digits[--count]);
    return out;
}

/// A value that is not null, and whose kind suits `type`. It needs `scalar_room` bytes beyond its characters.
[[gnu::always_inline]] inline char* put_postgres_value(char* out, postgres_type type, cell const& value) {
    using enum postgres_type;
    switch (type) {
    case boolean: return store_word(out, static_cast<char>(value.integer));
    case int2: return store_big(out, static_cast<std::int16_t>(value.integer));
    case int4: return store_big(out, static_cast<std::int32_t>(value.integer));
    case int8: return store_big(out, value.integer);
    case float4: return store_big(out, std::bit_cast<std::uint32_t>(static_cast<float>(value.real)));
    case float8: return store_big(out, std::bit_cast<std::uint64_t>(value.real));
    case numeric: return put_postgres_numeric(out, value);
    case date: return store_big(out, static_cast<std::int32_t>(value.integer - postgres_first_day));
    case timestamp:
    case timestamptz: return store_big(out, value.integer - postgres_first_day * micros_per_day);
    default: return value.has_characters() ? copy_padded(out, value.characters, value.size) : put_scalar(out, value);
    }
}

/// The text form of a value that is not null.
inline std::string postgres_text(cell const& value) {
    if (value.type != kind::bytes) return text_of(value);
    std::string text = "\\x";
    for (char const c : value.text()) fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<unsigned char>(c));
    return text;
}

} // namespace penstock::detail
