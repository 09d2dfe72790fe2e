#pragma once

#include <penstock/schema/element.hpp>
#include <penstock/value/text_of.hpp>

#include <fmt/format.h>

#include <ostream>
#include <string>
#include <type_traits>

// Cells and rows print with fmt and with streams: a cell as CSV holds it, a row as a JSON object.
namespace penstock {
namespace detail {

template <class T>
inline constexpr bool is_printed =
    is_decimal<T> || std::is_same_v<T, date> || std::is_same_v<T, timestamp> || std::is_same_v<T, instant> ||
    std::is_same_v<T, bytes> || std::is_same_v<T, bytes_view> || std::is_same_v<T, columns> ||
    std::is_same_v<T, columns_view>;
template <class... Fields>
inline constexpr bool is_printed<row<Fields...>> = true;

} // namespace detail

/// Any cell, row or struct as text; "null" for null.
template <class T>
std::string to_text(T const& value) {
    using type = owned<T const>;
    arena memory;
    return detail::text_of(detail::codec<type>::store(detail::lend<type>(value), memory),
                           detail::codec<type>::describe(), "null");
}

inline std::string to_text(any_cell const& value) { return value.is_null() ? "null" : value.text(); }

template <class T>
    requires detail::is_printed<T> || std::is_same_v<T, any_cell>
std::ostream& operator<<(std::ostream& out, T const& value) {
    return out << to_text(value);
}

} // namespace penstock

template <class T>
    requires penstock::detail::is_printed<T> || std::is_same_v<T, penstock::any_cell>
struct fmt::formatter<T> : fmt::formatter<fmt::string_view> {
    template <class Context>
    auto format(T const& value, Context& context) const {
        return fmt::formatter<fmt::string_view>::format(penstock::to_text(value), context);
    }
};
