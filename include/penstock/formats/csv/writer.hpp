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
        for (column const& each : columns()) {
            put_text(bytes, each.name,
                     each.name.starts_with(utf8_bom) || same_ignoring_case(each.name.substr(0, 4), "sep="));
            bytes.push_back(dialect_.delimiter);
        }
        bytes.resize(bytes.size() - 1);
        bytes.append(options_.crlf ? "\r\n" : "\n");
    }

    /// The text of one field, or if it is longer than `inside`, a pointer to it.
    struct alignas(64) slot {
        static constexpr std::size_t inside = 48;
        char text[60];
        std::uint32_t size;
    };

    // Fields are made column by column and then joined. Written in place, each would wait for the length of the last.
    void encode_rows(morsel& piece, buffer<char>& bytes) const override {
        std::size_t const width = piece.rows.width;
        if (width == 0) return;
        std::size_t const step = std::max<std::size_t>(8, 384 / width);
        slot* const slots = piece.memory.allocate<slot>(step * width);
        for (std::size_t first = 0; first < piece.rows.size(); first += step) {
            std::size_t const count = std::min(step, piece.rows.size() - first);
            std::size_t size = count * (width + 1);
            for (std::size_t i = 0; i < width; ++i) size += encode_column(piece, i, first, count, slots + i);
            bytes.end_at(join(slots, count, width, bytes.room(size)));
        }
        piece.current = no_record;
    }

    /// Returns the size of all the fields.
    [[gnu::noinline]] std::size_t encode_column(morsel& piece, std::size_t i, std::size_t first, std::size_t count,
                                                slot* out) const {
        std::size_t const width = piece.rows.width;
        bool const usual = styles_[i].is_usual;
        bool const usual_text = usual && !defuses_ && dialect_.quote != csv_dialect::none;
        csv_dialect const dialect = dialect_;
        cell const* value = piece.rows[first] + i;
        std::size_t total = 0;
        for (std::size_t row = first; row < first + count; ++row, value += width, out += width) {
            if (usual && value->type < kind::text) {
                out->size = static_cast<std::uint32_t>(put_scalar(out->text, *value) - out->text);
            } else if (!usual_text || value->type != kind::text || !put_short_text(value->text(), dialect, *out)) {
                piece.current = piece.rows.records[row];
                put_in_slot(*value, i, *out, piece.memory);
            }
            total += out->size;
        }
        return total;
    }

    /// Quoted and bare text mix unpredictably, so this has no branch on which it is.
    [[gnu::always_inline]] static bool put_short_text(std::string_view text, csv_dialect const& dialect, slot& out) {
        if (text.size() - 1 >= slot::inside - 2) return false;
        byte_vector const parts[] = {load_vector(text.data()), load_vector(text.data() + 16),
                                     load_vector(text.data() + 32)};
        auto const any = [&](auto test) __attribute__((always_inline)) {
            std::uint64_t const found =
                to_bits(test(parts[0])) | to_bits(test(parts[1])) << 16 | std::uint64_t{to_bits(test(parts[2]))} << 32;
            return found << (64 - text.size()) != 0;
        };
        auto const edge = std::min(static_cast<unsigned char>(text.front()), static_cast<unsigned char>(text.back()));
        if (edge <= ' ' || any([&](byte_vector v) {
                return (v == repeated(dialect.quote)) | (v == repeated('\n')) | (v == repeated('\r'));
            }) ||
            text.front() == dialect.comment)
            return false;
        std::size_t const quoted = any([&](byte_vector v) { return v == repeated(dialect.delimiter); }) ? 1 : 0;
        out.text[0] = dialect.quote;
        std::memcpy(out.text + quoted, text.data(), slot::inside);
        out.text[quoted + text.size()] = dialect.quote;
        out.size = static_cast<std::uint32_t>(text.size() + 2 * quoted);
        return true;
    }

    [[gnu::noinline]] void put_in_slot(cell const& value, std::size_t i, slot& out, arena& memory) const {
        thread_local buffer<char> field;
        field.clear();
        put_any(field, value, i);
        out.size = cell::of_text(field.text()).size;
        if (field.size() <= slot::inside) field.text().copy(out.text, slot::inside);
        else store_word(out.text, memory.copy(field.text()).data());
    }

    char* join(slot const* next, std::size_t count, std::size_t width, char* out) const {
        char const delimiter = dialect_.delimiter;
        bool const crlf = options_.crlf;
        for (; count > 0; --count) {
            for (slot const* const end = next + width; next != end; ++next) {
                std::size_t const size = next->size;
                if (size <= slot::inside) [[likely]]
                    std::memcpy(out, next->text, slot::inside);
                else std::memcpy(out, load_word<char const*>(next->text), size);
                out[size] = delimiter;
                out += size + 1;
            }
            out[-1] = crlf ? '\r' : '\n';
            if (crlf) *out++ = '\n';
        }
        return out;
    }

    /// Empty text is quoted to tell it from null, and blanks at the edges so that they are not trimmed.
    bool needs_quotes(std::string_view text) const {
        return text.empty() || text.front() == dialect_.comment ||
               (dialect_.trim && (is_blank(text.front()) || is_blank(text.back()))) || has(text, dialect_.delimiter) ||
               has(text, '\n') || has(text, '\r');
    }

    static bool has(std::string_view text, char c) { return text.find(c) != nowhere; }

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
        for (std::size_t at = 0; (at = text.find(dialect_.quote)) != nowhere; text.remove_prefix(at + 1)) {
            out = std::copy_n(text.data(), at + 1, out);
            *out++ = dialect_.quote;
        }
        out = std::ranges::copy(text, out).out;
        if (encloses) *out++ = dialect_.quote;
        bytes.end_at(out);
    }

    void put_any(buffer<char>& bytes, cell const& value, std::size_t i) const {
        column_style const& style = styles_[i];
        if (value.is_null() && style.null_tokens.empty()) return;
        if (value.type == kind::text && style.null_tokens.empty()) return put_text(bytes, value.text());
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
        put_text(bytes, text.text());
    }

    csv_options options_;
    csv_dialect dialect_;
    bool defuses_;
    std::vector<column_style> styles_;
};

} // namespace penstock::detail
