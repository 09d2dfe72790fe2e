#pragma once

#include <penstock/formats/csv/options.hpp>
#include <penstock/formats/declared_columns.hpp>
#include <penstock/formats/text_writer.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace penstock::detail {

class csv_writer final : public text_writer {
public:
    csv_writer(place const& where, csv_options const& options, write_context const& run)
        : text_writer(where.write(run, options.encoding)), options_(options),
          dialect_(options, options.delimiter != 0                       ? options.delimiter
                            : has_format_extension(where.name(), ".tsv") ? '\t'
                                                                         : ','),
          defuses_(options.for_spreadsheet.value_or(run.for_rejects || where.is_for_spreadsheet())) {}

private:
    struct column_style : column_options {
        bool is_usual; ///< Its numbers, dates and nulls are written as they are, and need no quotes.
    };

    void open_text(buffer<char>& bytes) override {
        auto const conversion = conversion_options::from(options_);
        declared_columns const checked(columns(), conversion);
        auto const in_values = [](char c) {
            return is_digit(c) || is_letter(c) || std::string_view(" .:+-").find(c) != nowhere;
        };
        bool const usual = !in_values(dialect_.delimiter) && !in_values(dialect_.quote) && !in_values(dialect_.comment);
        for (column const& each : columns()) {
            column_options const own = conversion.of(each.name);
            styles_.push_back(
                {own, usual && own.date_format.empty() && own.decimal_mark != ',' && own.null_tokens.empty()});
        }
        if (options_.bom) bytes.append(utf8_bom);
        if (!options_.header || columns().empty()) return;
        arena memory;
        for (column const& each : columns()) {
            put_text(bytes, memory.copy(each.name),
                     each.name.starts_with(utf8_bom) || same_ignoring_case(each.name.substr(0, 4), "sep="));
            bytes.push_back(dialect_.delimiter);
        }
        end_line(bytes);
    }

    void encode_rows(morsel& piece, buffer<char>& bytes) const override {
        std::size_t const width = piece.rows.width;
        char const delimiter = dialect_.delimiter;
        cell const* value = piece.rows.cells.data();
        for (std::uint32_t const record : piece.rows.records) {
            piece.current = record;
            for (column_style const& style : std::span(styles_.data(), width)) {
                char* out = bytes.room(value->size + scalar_room);
                if (style.is_usual && value->type < kind::text) {
                    out = put_scalar(out, *value);
                } else if (style.is_usual && value->type == kind::text && !defuses_ && !has_quote(value->text())) {
                    // Quotes are written either way, and kept or not without a branch.
                    std::size_t const quoted = needs_quotes(value->text()) ? 1 : 0;
                    *out = dialect_.quote;
                    out = copy_padded(out + quoted, value->characters, value->size);
                    *out = dialect_.quote;
                    out += quoted;
                } else {
                    put_any(bytes, *value, static_cast<std::size_t>(&style - styles_.data()));
                    out = bytes.room(1);
                }
                *out = delimiter;
                bytes.end_at(out + 1);
                ++value;
            }
            end_line(bytes);
        }
        piece.current = no_record;
    }

    void end_line(buffer<char>& bytes) const {
        bytes.back() = options_.crlf ? '\r' : '\n';
        if (options_.crlf) bytes.push_back('\n');
    }

    /// Whether `test` holds for any byte of padded text.
    template <class Test>
    [[gnu::always_inline]] static bool any_byte(std::string_view text, Test test) {
        std::uint64_t found = 0;
        std::size_t at = 0;
        do
            found |= (to_bits(test(load_vector(text.data() + at))) |
                      std::uint64_t{to_bits(test(load_vector(text.data() + at + 16)))} << 16) &
                     low_bits(text.size() - at);
        while ((at += 32) < text.size());
        return found != 0;
    }

    [[gnu::always_inline]] bool has_quote(std::string_view text) const {
        return dialect_.quote == csv_dialect::none ||
               any_byte(text, [&](byte_vector v) { return v == repeated(dialect_.quote); });
    }

    /// Empty text is quoted to tell it from null, and blanks at the edges so that they are not trimmed.
    [[gnu::always_inline]] bool needs_quotes(std::string_view text) const {
        if (text.empty()) return true;
        bool const inside = any_byte(text, [&](byte_vector v) {
            return (v == repeated(dialect_.delimiter)) | (v == repeated('\n')) | (v == repeated('\r'));
        });
        bool const at_edge =
            (dialect_.trim && (is_blank(text.front()) || is_blank(text.back()))) || text.front() == dialect_.comment;
        return at_edge || inside;
    }

    static bool looks_like_formula(std::string_view text) {
        if (text.empty()) return false;
        std::string plain;
        std::string_view const bare = trimmed(text);
        return text[0] == '\t' || text[0] == '\r' ||
               (!bare.empty() && std::string_view("=+-@").find(bare[0]) != nowhere &&
                !to_plain_number(bare, '.', plain) && !to_plain_number(bare, ',', plain));
    }

    void put_text(buffer<char>& bytes, std::string_view text, bool force_quotes = false) const {
        // A spreadsheet may split at a semicolon or tab whatever our delimiter is, and so start a new cell.
        bool const quoted = force_quotes || needs_quotes(text) || text.find(dialect_.quote) != nowhere ||
                            (defuses_ && text.find_first_of(";,\t") != nowhere);
        if (quoted && dialect_.quote == csv_dialect::none && !text.empty() && needs_quotes(text))
            fail(cause::data, "{} cannot be written without a .quote", excerpt(text));
        bool const encloses = quoted && dialect_.quote != csv_dialect::none;
        char* out = bytes.room(2 * text.size() + 3);
        if (encloses) *out++ = dialect_.quote;
        if (defuses_ && looks_like_formula(text)) *out++ = '\'';
        for (char const c : text) {
            *out++ = c;
            if (c == dialect_.quote) *out++ = c;
        }
        if (encloses) *out++ = dialect_.quote;
        bytes.end_at(out);
    }

    [[gnu::noinline]] void put_any(buffer<char>& bytes, cell const& value, std::size_t i) const {
        column_style const& style = styles_[i];
        if (value.is_null() && style.null_tokens.empty()) return;
        thread_local buffer<char> text;
        text.clear();
        if (value.is_null()) text.append(style.null_tokens[0]);
        else if (value.type >= kind::date && value.type <= kind::instant && !style.date_format.empty())
            append_time(text, value.integer * (value.type == kind::date ? micros_per_day : 1), style.date_format);
        else append_text(text, value, columns()[i]);
        if (style.decimal_mark == ',' && (value.type == kind::real || value.type == kind::decimal))
            std::ranges::replace(text, '.', ',');
        if (!value.is_null() && std::ranges::find(style.null_tokens, text.text()) != style.null_tokens.end())
            fail(cause::data, "column {}: {} is one of the .null_tokens, so it would be read back as null",
                 excerpt(columns()[i].name), excerpt(text.text()));
        text.room(0);
        put_text(bytes, text.text());
    }

    csv_options options_;
    csv_dialect dialect_;
    bool defuses_;
    std::vector<column_style> styles_;
};

} // namespace penstock::detail
