#pragma once

#include <penstock/value/error.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

/// What a cell holds, or what a column's cells hold when they are not null.
enum class kind : std::uint8_t {
    null,
    absent, ///< A key that the record lacks, in a column that tells that from null.
    boolean,
    integer,
    natural, ///< `std::uint64_t`, held in `integer` bit for bit.
    real,
    decimal,
    date,      ///< Days since 1970.
    timestamp, ///< Microseconds since 1970 on a wall clock.
    instant,   ///< Microseconds since 1970 in UTC.
    text,
    bytes,
    json,   ///< A nested value of no declared type, as its JSON text.
    list,   ///< `items` are of the column's one child.
    record, ///< `items` are of the column's children.
    group,  ///< Columns with run-time labels; `object` is a `cell_group`.
    object, ///< A C++ value that is no cell type; it can pass through a pipeline but cannot be written.
    any,    ///< Only of a column: each cell has its own kind.
};

/// One borrowed value of any type: the form in which sources, sinks and merging stages see data.
struct cell {
    union {
        std::int64_t integer = 0;
        double real;
        char const* characters;
        cell const* items;
        void const* object;
    };
    /// Bytes of text, number of items, scale of a decimal, or 32 for a real that is a `float`.
    std::uint32_t size = 0;
    kind type = kind::null;
    /// Unused. Without these, g++ 16 copies a cell as 13 bytes, in overlapping pieces that stall the processor.
    std::uint8_t spare = 0;
    std::uint16_t more_spare = 0;

    [[gnu::always_inline]] static cell of(kind type, std::int64_t integer, std::uint32_t size = 0) {
        cell made;
        made.integer = integer;
        made.size = size;
        made.type = type;
        return made;
    }
    [[gnu::always_inline]] static cell of_real(double real, std::uint32_t bits = 0) {
        cell made = of(kind::real, 0, bits);
        made.real = real;
        return made;
    }
    /// In a batch, `text` must be padded and last as long as the morsel: see `arena::keep`.
    [[gnu::always_inline]] static cell of_text(std::string_view text, kind type = kind::text) {
        cell made = of(type, 0, checked_size(text.size()));
        made.characters = text.data();
        return made;
    }
    [[gnu::always_inline]] static cell of_items(kind type, cell const* items, std::size_t count) {
        cell made = of(type, 0, checked_size(count));
        made.items = items;
        return made;
    }
    [[gnu::always_inline]] static cell of_object(kind type, void const* object) {
        cell made = of(type, 0);
        made.object = object;
        return made;
    }

    bool is_null() const { return type <= kind::absent; }
    bool has_characters() const { return type >= kind::text && type <= kind::json; }
    bool has_items() const { return type == kind::list || type == kind::record; }
    std::string_view text() const { return {characters, size}; }
    std::span<cell const> children() const { return {items, size}; }

private:
    [[gnu::always_inline]] static std::uint32_t checked_size(std::size_t size) {
        if (size > UINT32_MAX) [[unlikely]]
            detail::fail(cause::data, "a cell is larger than the limit of 4 GiB");
        return static_cast<std::uint32_t>(size);
    }
};

/// The name and type of a column, at run time.
struct column {
    std::string name{};
    kind type = kind::any;
    bool nullable = false;
    bool tells_absent = false; ///< Declared as `optional<optional<T>>`.
    bool is_signed = true;
    int bits = 64; ///< Of an integer or real.
    int scale = 0;
    std::vector<column> children{};
    /// For a user's type: whether it takes this stored value, and if not, why.
    bool (*accepts)(cell const&, std::string& why) = nullptr;
    /// For a pivot with several values: the value's name and the key, for a two-level header.
    std::vector<std::string> levels{};
};

/// The columns of a table, in order.
using schema = std::vector<column>;

/// What a cell of kind `group` points to.
struct cell_group {
    schema const* labels = nullptr;
    cell const* cells = nullptr;
};

namespace detail {

inline constexpr std::size_t nowhere = ~std::size_t{0};

inline std::size_t position_of(schema const& columns, std::string_view name) {
    for (std::size_t i = 0; i < columns.size(); ++i)
        if (columns[i].name == name) return i;
    return nowhere;
}

/// The type as a message names it: "a date".
inline std::string type_phrase(column const& of) {
    switch (of.type) {
    case kind::boolean: return "true or false";
    case kind::integer:
    case kind::natural: return "an integer";
    case kind::real: return "a number";
    case kind::decimal: return fmt::format("a decimal<{}>", of.scale);
    case kind::date: return "a date";
    case kind::timestamp: return "a timestamp";
    case kind::instant: return "an instant";
    case kind::text: return "text";
    case kind::bytes: return "bytes";
    case kind::list: return "a list";
    case kind::record: return "a nested row";
    default: return "a value";
    }
}

} // namespace detail
} // namespace penstock
