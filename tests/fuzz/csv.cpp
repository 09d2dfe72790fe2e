// CSV: the scanner against a plain state machine, tiny morsels and streams against one morsel, and the writer's
// copying of records against its formatting of them.

#include "reading.hpp"

#include <penstock/formats/csv/reader.hpp>
#include <penstock/formats/csv/writer.hpp>

namespace fuzz {
namespace {

/// Where fields end, found a byte at a time in text that ends with a line end.
std::vector<std::uint32_t> plain_ends(std::string const& text, detail::csv_dialect const& dialect) {
    enum : std::uint8_t { record_start, field_start, bare, quoted, closed, comment } state = record_start;
    std::vector<std::uint32_t> ends = {UINT32_MAX};
    for (std::uint32_t at = 0; at < text.size(); ++at) {
        char const c = text[at];
        bool const ends_line = c == '\n' || (c == '\r' && text[at + 1] != '\n');
        if (state == quoted) {
            state = c == dialect.quote ? closed : quoted;
        } else if (ends_line || (c == dialect.delimiter && state != comment)) {
            ends.push_back(at);
            state = ends_line ? record_start : field_start;
        } else if (state == comment || (state == record_start && c == dialect.comment && c != dialect.none)) {
            state = comment;
        } else if (c == dialect.quote && state != bare) {
            state = quoted;
        } else {
            state = state <= field_start && dialect.trim && detail::is_blank(c) ? field_start : bare;
        }
    }
    return ends;
}

void compare_scanners(std::string_view input, csv_options const& options) {
    std::string const text = std::string(input) + '\n';
    std::string const padded = text + std::string(padding + 1, '\0');
    detail::csv_dialect const dialect(options, ',');
    detail::csv_index index;
    detail::csv_scanner::scan({padded.data(), text.size()}, dialect, index);
    require(std::ranges::equal(index.ends, plain_ends(text, dialect)), "the scanner agrees with a state machine");
}

/// What the writer makes of a morsel.
std::string written(morsel& piece, schema const& columns) {
    std::string text;
    transaction outputs;
    // The morsel keeps state by its owner's address.
    static std::optional<detail::csv_writer> out;
    out.emplace(to_memory(text), csv_options{}, write_context{outputs});
    out->begin(columns);
    out->encode(piece);
    out->append(piece);
    out->finish();
    outputs.store();
    return text;
}

void compare_writers(morsel& piece, schema const& columns) {
    std::string const copied = written(piece, columns);
    piece.rows.is_as_read = false;
    require_same(copied, written(piece, columns), "copied records are spelt as formatted ones");
}

} // namespace

void test(std::string_view input) {
    static schema const declared = {{.name = "a", .type = kind::integer, .nullable = true},
                                    {.name = "b", .type = kind::text},
                                    {.name = "c", .type = kind::real, .nullable = true}};
    static schema const optional = {{.name = "a", .type = kind::decimal, .nullable = true, .scale = 2},
                                    {.name = "b", .type = kind::timestamp, .nullable = true}};
    unsigned const settings = take_byte(input);
    std::size_t const size = take_byte(input) % 64 + 1;
    csv_options const options{.comment = (settings & 4) != 0 ? '#' : '\0',
                              .footer_rows = settings >> 7,
                              .header = (settings & 8) == 0,
                              .require_last_line_end = (settings & 64) != 0,
                              .trim = (settings & 1) == 0};
    schema const& columns = (settings & 2) != 0 ? any_table : (settings & 16) != 0 ? declared : optional;

    compare_scanners(input, options);
    place const file = from_memory(std::string(input));
    outcome const whole = read<detail::csv_reader>(file, options, columns, one_morsel, compare_writers);
    place const cut = (settings & 32) != 0 ? file : place(trickle(input, size));
    require_same(whole.text(), read<detail::csv_reader>(cut, options, columns, size).text(),
                 "the morsel size changes nothing");
}

} // namespace fuzz
