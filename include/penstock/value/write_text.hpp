#pragma once

#include <penstock/value/buffer.hpp>
#include <penstock/value/bytes.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/decimal.hpp>
#include <penstock/value/text_of.hpp>
#include <penstock/value/write_scalar.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

// Any cell as text. Lists and nested rows are JSON in every format that has no nesting of its own.
namespace penstock::detail {

inline void append_scalar(buffer<char>& out, cell const& value) {
    out.end_at(put_scalar(out.room(scalar_room), value));
}

inline void append_json_string(buffer<char>& out, std::string_view text) {
    char* p = out.room(text.size() * 6 + 2);
    *p++ = '"';
    for (char const c : text) {
        if (c != '"' && c != '\\' && static_cast<unsigned char>(c) >= 0x20) [[likely]] {
            *p++ = c;
        } else if (std::size_t const known = std::string_view("\"\\\n\r\t").find(c); known != std::string_view::npos) {
            *p++ = '\\';
            *p++ = "\"\\nrt"[known];
        } else {
            p = std::copy_n(c < 0x10 ? "\\u000" : "\\u001", 5, p);
            *p++ = "0123456789abcdef"[c & 15];
        }
    }
    *p++ = '"';
    out.end_at(p);
}

inline void append_json(buffer<char>& out, cell const& value, column const& type);

/// The members of a JSON object, each followed by a comma.
inline void append_json_members(buffer<char>& out, cell const* cells, schema const& columns) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (cells[i].type == kind::group) {
            auto const& group = *static_cast<cell_group const*>(cells[i].object);
            append_json_members(out, group.cells, *group.labels);
        } else if (cells[i].type != kind::absent && columns[i].type != kind::group) {
            append_json_string(out, columns[i].name);
            out.push_back(':');
            append_json(out, cells[i], columns[i]);
            out.push_back(',');
        }
    }
}

inline void close_json(buffer<char>& out, char bracket) {
    if (out.back() == ',') out.back() = bracket;
    else out.push_back(bracket);
}

inline void append_json_object(buffer<char>& out, cell const* cells, schema const& columns) {
    out.push_back('{');
    append_json_members(out, cells, columns);
    close_json(out, '}');
}

/// JSON has no dates, bytes, infinities or NaN, so those are strings.
inline void append_json(buffer<char>& out, cell const& value, column const& type) {
    switch (value.type) {
    case kind::null:
    case kind::absent: return out.append("null");
    case kind::text: return append_json_string(out, value.text());
    case kind::json: return out.append(value.text());
    case kind::object: return out.append("\"?\"");
    case kind::record: return append_json_object(out, value.items, type.children);
    case kind::group: return append_json_object(out, &value, {type});
    case kind::list:
        out.push_back('[');
        for (cell const& item : value.children()) {
            append_json(out, item, type.children.empty() ? type : type.children[0]);
            out.push_back(',');
        }
        return close_json(out, ']');
    default: break;
    }
    bool const quoted = value.type >= kind::date || (value.type == kind::real && !std::isfinite(value.real));
    if (quoted) out.push_back('"');
    if (value.type == kind::bytes) append_base64(out, value.text());
    else append_scalar(out, value);
    if (quoted) out.push_back('"');
}

/// The text of a cell, not quoted; nothing for null.
inline void append_text(buffer<char>& out, cell const& value, column const& type) {
    if (value.type == kind::text) out.append(value.text());
    else if (value.type == kind::bytes) append_base64(out, value.text());
    else if (value.type > kind::bytes) append_json(out, value, type);
    else append_scalar(out, value);
}

template <class>
std::string text_of(cell const& value, column const& type, std::string_view null) {
    if (value.is_null()) return std::string(null);
    buffer<char> out;
    append_text(out, value, type);
    return std::string(out.text());
}

template <class>
std::string text_of_row(cell const* cells, schema const& columns) {
    buffer<char> out;
    append_json_object(out, cells, columns);
    return std::string(out.text());
}

/// A time by a pattern that `time_reader::check_pattern` has passed. %z is always UTC.
inline void append_time(buffer<char>& out, std::int64_t micros, std::string_view pattern) {
    civil_time const time = civil_time::at(micros);
    std::string_view const month = month_names[static_cast<std::size_t>(time.month - 1)];
    auto const number = [&](int value, std::size_t width) {
        out.end_at(put_padded(out.room(scalar_room), static_cast<std::uint32_t>(value), width));
    };
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        switch (pattern[i] == '%' ? pattern[++i] : '%') {
        case 'Y': number(time.year, 4); break;
        case 'y': number(time.year % 100, 2); break;
        case 'm': number(time.month, 2); break;
        case 'b': out.append(month.substr(0, 3)); break;
        case 'B': out.append(month); break;
        case 'd': number(time.day, 2); break;
        case 'H': number(time.hour, 2); break;
        case 'I': number((time.hour + 11) % 12 + 1, 2); break;
        case 'p': out.append(time.hour < 12 ? "AM" : "PM"); break;
        case 'M': number(time.minute, 2); break;
        case 'S': number(time.second, 2); break;
        case 'f': number(time.microsecond, 6); break;
        case 'z': out.append("+0000"); break;
        default: out.push_back(pattern[i]);
        }
    }
}

} // namespace penstock::detail
