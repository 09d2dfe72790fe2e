// A library for ctypes that moves rows between Arrow streams and locations, so that Python can test both ends.

#include <penstock/job/adapters.hpp>
#include <penstock/parquet.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ps = penstock;

namespace {
enum class size : std::uint8_t { small, large };
} // namespace

template <>
struct ps::cell_type<size> {
    static constexpr std::pair<std::string_view, size> names[] = {{"S", size::small}, {"L", size::large}};
};

struct request {
    char const* rows;
    ArrowArrayStream* in;
    char const* from;
    ArrowArrayStream* out;
    char const* to;
    char const* rejects;
    char const* rounded;
    std::int64_t compression, level, group_rows, morsel_size, threads;
};

namespace {

using ps::field;
using std::optional;

using part = ps::row<field<"name", std::string>, field<"sizes", std::vector<optional<std::int32_t>>>>;
using everything =
    ps::row<field<"yes", bool>, field<"i8", std::int8_t>, field<"i16", std::int16_t>, field<"i32", std::int32_t>,
            field<"i64", std::int64_t>, field<"u8", std::uint8_t>, field<"u16", std::uint16_t>,
            field<"u32", std::uint32_t>, field<"u64", std::uint64_t>, field<"single", float>, field<"real", double>,
            field<"money", ps::decimal<4>>, field<"text é", std::string>, field<"bytes", ps::bytes>,
            field<"day", ps::date>, field<"time", ps::timestamp>, field<"instant", ps::instant>, field<"size", size>,
            field<"maybe", optional<std::string>>, field<"part", optional<part>>, field<"parts", std::vector<part>>>;

using few = ps::row<field<"n", std::int16_t>, field<"money", optional<optional<ps::decimal<2>>>>,
                    field<"time", optional<optional<ps::timestamp>>>, field<"text", optional<optional<std::string>>>>;

std::vector<ps::column_options> column_options_of(request const& asked) {
    if (asked.rounded == nullptr) return {};
    return {{.name = asked.rounded, .round = true}};
}

ps::any_source source_of(request const& asked) {
    if (asked.in != nullptr) return ps::from_arrow(ps::arrow_stream(asked.in), {.columns = column_options_of(asked)});
    if (asked.rounded != nullptr) return ps::parquet(asked.from, {.columns = column_options_of(asked)});
    return ps::locate(asked.from);
}

ps::any_sink sink_of(request const& asked) {
    if (asked.group_rows == 0) return ps::locate(asked.to);
    return ps::parquet(asked.to,
                       {.compression = static_cast<ps::parquet_compression>(asked.compression),
                        .compression_level = asked.level != 0 ? optional(static_cast<int>(asked.level)) : std::nullopt,
                        .row_group_rows = static_cast<std::size_t>(asked.group_rows)});
}

template <class Row>
void move_rows(request const& asked) {
    ps::run_options options{.morsel_size = static_cast<std::size_t>(asked.morsel_size),
                            .threads = static_cast<std::size_t>(asked.threads)};
    if (asked.rejects != nullptr) options.bad_rows = ps::divert(ps::locate(asked.rejects));
    auto const rows = ps::extract<Row>(source_of(asked));
    if (asked.out != nullptr) ps::to_arrow(rows, options).stream().move_to(asked.out);
    else (rows | ps::write(sink_of(asked))).run(options);
}

} // namespace

/// Null, or the message of the error.
extern "C" char const* relay(request const* asked) try {
    std::string_view const rows = asked->rows;
    if (rows == "everything") move_rows<everything>(*asked);
    else if (rows == "few") move_rows<few>(*asked);
    else move_rows<ps::untyped>(*asked);
    return nullptr;
} catch (ps::error const& problem) {
    static std::string message;
    message = problem.what();
    return message.c_str();
}

/// Shows that a leak in this library is found.
extern "C" void leak_on_purpose() {
    for (int i = 0; i < 10; ++i) static_cast<void>(new char[1000]{}); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}
