#pragma once

#include <penstock/formats/xlsx/rows.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

// What a stored cell means in a column of a given type.
namespace penstock::detail::excel {

/// A number in Excel's General format, in a column wide enough for all its 15 digits.
inline std::string general_text(double value) {
    if (value == 0) return "0";
    std::string const full = fmt::format("{:.14E}", value);
    std::size_t const mark = full.find('E');
    int const exponent = mark == nowhere ? 0 : std::stoi(full.substr(mark + 1));
    if (exponent < -9 || exponent > 19 || (exponent >= -4 && exponent < 15)) return fmt::format("{:.15G}", value);
    std::string digits = full.substr(0, mark);
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    std::string_view const sign = value < 0 ? "-" : "";
    if (exponent > 0) return fmt::format("{}{:0<{}}", sign, digits, exponent + 1);
    return fmt::format("{}0.{:0>{}}{}", sign, "", -exponent - 1, digits.substr(0, digits.find_last_not_of('0') + 1));
}

/// Excel keeps time to the millisecond; the digits past that are float noise.
inline std::int64_t to_millis(double days) { return std::llround(days * 86'400'000); }

/// "10:10:10" or "255:10:10".
inline std::string clock_text(double days) {
    std::int64_t const millis = to_millis(std::abs(days));
    return fmt::format("{}{:02}:{:02}:{:02}{}", days < 0 ? "-" : "", millis / 3'600'000, millis / 60'000 % 60,
                       millis / 1000 % 60, millis % 1000 != 0 ? fmt::format(".{:03}", millis % 1000) : "");
}

/// Reads the cells of one workbook. Any number of threads may use it.
class cell_values {
public:
    explicit cell_values(bool from_1904) : from_1904_(from_1904) {}

    /// The cell as text for a header or a message.
    std::string shown(raw_cell const& in) const {
        arena memory;
        cell out;
        std::string why;
        return std::string(convert(in, text_, out, memory, why) == verdict::good ? out.text() : in.text());
    }

    /// With `is_spelt`, a number in a column of times is left to the column's `.epoch` or `.date_format`.
    verdict convert(raw_cell const& in, converter const& to, cell& out, arena& memory, std::string& why,
                    bool is_spelt = false) const {
        kind const wanted = to.type().type;
        switch (in.type) {
        case stored::nothing: return to.from_text(in.text(), false, out, memory, why);
        case stored::number: return from_number(in, to, out, memory, why, is_spelt);
        case stored::boolean:
            if (in.text() != "0" && in.text() != "1") break;
            if (wanted == kind::text)
                return to.from_text(memory.copy(in.text() == "1" ? "TRUE" : "FALSE"), true, out, memory, why);
            return to.from_cell(cell::of(kind::boolean, in.text() == "1" ? 1 : 0), out, memory, why);
        case stored::iso_date:
            if (cell time; wanted != kind::text && time_.from_text(in.text(), true, time, memory, why) == verdict::good)
                return to.from_cell(in.size == 10 ? cell::of(kind::date, time.integer / micros_per_day) : time, out,
                                    memory, why);
            break;
        case stored::error:
            if (in.text() == "#N/A") break;
            why = fmt::format("the cell holds the error {}", excerpt(in.text()));
            return verdict::bad;
        case stored::bare_formula:
            why = "the formula has no saved value; open the workbook in a spreadsheet program and save it";
            return verdict::bad;
        case stored::text: break;
        }
        return to.from_text(in.text(), true, out, memory, why);
    }

private:
    /// Past this, a serial is beyond the year 9999 in both systems.
    static constexpr double last_serial = 3e6;

    verdict from_number(raw_cell const& in, converter const& to, cell& out, arena& memory, std::string& why,
                        bool is_spelt) const {
        kind const wanted = to.type().type;
        double value = 0;
        if (!read_real(trimmed(in.text()), value, why) || !std::isfinite(value)) {
            why = fmt::format("{} is not a number", excerpt(in.text()));
            return verdict::bad;
        }
        bool const wants_time = wanted >= kind::date && wanted <= kind::instant;
        bool const is_clock = in.style == shown_as::duration || (in.style == shown_as::time && value < 1);
        if (!is_clock && (in.style != shown_as::number || (wants_time && !is_spelt))) {
            cell time;
            return from_serial(value, in.style, time, why) ? to.from_cell(time, out, memory, why) : verdict::bad;
        }
        if (is_clock && std::abs(value) < last_serial && (wants_time || wanted == kind::text || wanted == kind::any))
            return to.from_text(memory.copy(clock_text(value)), true, out, memory, why);
        std::string_view const digits = trimmed(in.text()).substr(in.text().starts_with('-') ? 1 : 0);
        bool const is_whole = std::ranges::all_of(digits, is_digit);
        if (wanted == kind::text)
            return to.from_text(is_whole ? in.text() : memory.copy(general_text(value)), true, out, memory, why);
        if (wanted != kind::any) return to.from_cell(cell::of_text(trimmed(in.text()), kind::json), out, memory, why);
        if (!is_whole || integer_.from_text(in.text(), true, out, memory, why) != verdict::good)
            out = cell::of_real(value);
        return verdict::good;
    }

    bool from_serial(double serial, shown_as style, cell& out, std::string& why) const {
        std::int64_t micros = serial >= 0 && serial < last_serial ? to_millis(serial) * 1000 : -1;
        std::int64_t const day = floor_divide(micros, micros_per_day);
        if (!from_1904_ && day < false_leap_day) micros += micros_per_day;
        micros += (from_1904_ ? day_zero_1904 : day_zero_1900) * micros_per_day;
        bool const is_false_day = !from_1904_ && day == false_leap_day;
        if (is_false_day || day < (from_1904_ ? 0 : 1) || !in_calendar(micros)) {
            why = fmt::format("the serial number {} is not a date{}", general_text(serial),
                              is_false_day ? " (Excel shows it as February 29, 1900, which never was)" : "");
            return false;
        }
        bool const is_date = style <= shown_as::date && micros % micros_per_day == 0;
        out = is_date ? cell::of(kind::date, micros / micros_per_day) : cell::of(kind::timestamp, micros);
        return true;
    }

    bool from_1904_;
    converter text_{column{.type = kind::text}};
    converter time_{column{.type = kind::timestamp}};
    converter integer_{column{.type = kind::integer}};
};

} // namespace penstock::detail::excel
