#pragma once

#include <penstock/formats/xlsx/grid.hpp>
#include <penstock/value/utf8.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

// Cells as a sheet's XML. libxlsxwriter's own cell calls are not used: they round doubles to 16 digits.
namespace penstock::detail::excel {

/// The styles that every workbook has. Those of decimals follow, by scale, and then the user's.
// NOLINTNEXTLINE(performance-enum-size): most values have no name.
enum class style : std::uint16_t { general, header, centred_header, date, seconds, milliseconds, real, integer };

constexpr style decimal_style(std::uint32_t scale) {
    return static_cast<style>(static_cast<std::uint32_t>(style::integer) + scale);
}

/// The number format of each style.
inline std::vector<std::string> standard_formats() {
    std::vector<std::string> codes = {
        "", "", "", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd hh:mm:ss.000", "#,##0.00##", "0"};
    for (std::size_t scale = 1; scale <= 18; ++scale) codes.push_back("#,##0." + std::string(scale, '0'));
    return codes;
}

/// Appends cells, which stand in the columns from A on. Each call returns the cell's width in characters.
class cell_encoder {
public:
    explicit cell_encoder(buffer<char>& out) : out_(out) {}

    /// What Excel would change is written as text. `chosen` is the user's style for numbers and dates, if any.
    std::size_t add(cell const& value, column const& type, style chosen) {
        chosen_ = chosen;
        switch (value.type) {
        case kind::null:
        case kind::absent: out_.append("<c/>"); return 0;
        case kind::text: return add_text(value.text(), type.name);
        case kind::boolean:
            out_.append(value.integer != 0 ? "<c t=\"b\"><v>1</v></c>" : "<c t=\"b\"><v>0</v></c>");
            return 6;
        case kind::integer:
        case kind::natural:
        case kind::decimal:
            if (value.integer <= -exact_limit || value.integer >= exact_limit ||
                (value.type == kind::natural && value.integer < 0))
                break;
            if (value.type != kind::decimal || value.size == 0) return add_number(value, style::integer);
            return add_number(value, decimal_style(value.size)) +
                   group_marks(value.integer / powers_of_ten[value.size]);
        case kind::real:
            if (value.real != 0 && !std::isnormal(value.real)) break;
            return add_real(value);
        case kind::date:
            if (value.integer <= day_zero_1900 + false_leap_day) break;
            add_number(cell::of(kind::integer, value.integer - day_zero_1900), style::date);
            return 10;
        case kind::timestamp: {
            std::int64_t const micros = value.integer - day_zero_1900 * micros_per_day;
            if (micros < (false_leap_day + 1) * micros_per_day || micros % 1000 != 0) break;
            bool const has_fraction = micros % micros_per_second != 0;
            std::int64_t const millis = micros / 1000;
            add_number(cell::of_real(static_cast<double>(millis) / 86'400'000),
                       has_fraction ? style::milliseconds : style::seconds);
            return has_fraction ? 23 : 19;
        }
        default: break;
        }
        scratch_.clear();
        append_text(scratch_, value, type);
        return add_text(scratch_.text(), type.name);
    }

    std::size_t add_text(std::string_view text, std::string_view column_name, style look = style::general) {
        bool const is_plain = std::ranges::all_of(text, [](char c) {
            return static_cast<signed char>(c) >= ' ' && c != '&' && c != '<' && c != '>' && c != '_';
        });
        open_cell(look);
        bool const has_edges = !text.empty() && (is_space(text.front()) || is_space(text.back()));
        out_.append(has_edges ? " t=\"inlineStr\"><is><t xml:space=\"preserve\">" : " t=\"inlineStr\"><is><t>");
        extent size{text.size(), text.size()};
        if (is_plain && !has_edges) out_.append(text);
        else size = escape(text, column_name);
        if (size.units > max_text_size)
            fail(cause::data, "column {}: the text has {} characters, and a cell of Excel holds {}",
                 excerpt(column_name), size.units, max_text_size);
        out_.append("</t></is></c>");
        return size.width;
    }

private:
    static constexpr std::size_t max_text_size = 32'767;
    static constexpr std::int64_t exact_limit = 1'000'000'000'000'000; ///< Excel keeps 15 digits.

    struct extent {
        std::size_t units; ///< Of UTF-16, which is what Excel counts.
        std::size_t width;
    };

    static std::size_t group_marks(std::int64_t whole) {
        std::size_t marks = 0;
        while ((whole /= 1000) != 0) ++marks;
        return marks;
    }

    void open_cell(style look) {
        if (look == style::general) return out_.append("<c");
        out_.append("<c s=\"");
        out_.end_at(put_natural(out_.room(scalar_room), static_cast<std::uint16_t>(look)));
        out_.push_back('"');
    }

    std::size_t add_number(cell const& value, style look) {
        open_cell(chosen_ != style::general ? chosen_ : look);
        out_.append("><v>");
        std::size_t const before = out_.size();
        append_scalar(out_, value);
        std::size_t const size = out_.size() - before;
        out_.append("</v></c>");
        return size;
    }

    std::size_t add_real(cell const& value) {
        double const size = std::abs(value.real);
        // Fixed decimals would show a small number as zero.
        bool const is_fixed = size == 0 || (size >= 0.01 && size < 1e11);
        std::size_t const digits = add_number(value, is_fixed ? style::real : style::general);
        if (!is_fixed) return 12;
        std::size_t const marks = group_marks(static_cast<std::int64_t>(size));
        return std::min(digits + 1, 3 * marks + 9) + marks;
    }

    extent escape(std::string_view text, std::string_view column_name) {
        extent size{0, 0};
        for (std::size_t at = 0; at < text.size();) {
            std::size_t const from = at;
            char32_t const code = next_character(text, at);
            if (code == not_a_character)
                fail(cause::data, "column {}: the text is not UTF-8; binary data belongs in ps::bytes",
                     excerpt(column_name));
            size.units += code > 0xFFFF ? 2 : 1;
            size.width += code >= 0x2E80 ? 2 : 1;
            if (code == '&') out_.append("&amp;");
            else if (code == '<') out_.append("&lt;");
            else if (code == '>') out_.append("&gt;");
            else if (code == '\r' || (is_blank(text[from]) && (from == 0 || at == text.size())))
                out_.append(fmt::format("&#{};", std::uint32_t{code})); // So that no reader here trims it.
            else if ((code < ' ' && code != '\t' && code != '\n') || code == 0xFFFE || code == 0xFFFF ||
                     (code == '_' && could_be_escape(text.substr(from))))
                out_.append(fmt::format("_x{:04X}_", std::uint32_t{code}));
            else out_.append(text.substr(from, at - from));
        }
        return size;
    }

    /// Also if only the escape of the next character would complete it.
    static bool could_be_escape(std::string_view text) {
        return text.size() >= 7 && !is_letter(text[6]) && escaped_character(std::string(text.substr(0, 6)) + '_') >= 0;
    }

    buffer<char>& out_;
    buffer<char> scratch_;
    style chosen_ = style::general;
};

} // namespace penstock::detail::excel
