#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/words.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

// Cells as compact, self-describing bytes, for keys and for rows that a stage holds on to. The bytes never
// leave the process. A first byte below `short_text` is the size of the text that follows.
namespace penstock::detail {

inline constexpr std::uint32_t short_text = 200;

/// The most that `pack_flat` writes beyond a cell's characters.
inline constexpr std::size_t packing_overhead = 10;

/// Packs a padded cell that has no items. As a `Key`, equal values get equal bytes: both zeros, and all NaNs.
template <bool Key>
[[gnu::always_inline]] inline char* pack_flat(char* out, cell const& value) {
    if (value.type == kind::text && value.size < short_text) [[likely]] {
        *out = static_cast<char>(value.size);
        return copy_padded(out + 1, value.characters, value.size);
    }
    *out++ = static_cast<char>(short_text + static_cast<std::uint32_t>(value.type));
    if (value.is_null()) return out;
    if (value.has_characters()) return copy_padded(store_word(out, value.size), value.characters, value.size);
    *out++ = static_cast<char>(value.size);
    if (value.type == kind::real) {
        if constexpr (!Key) return store_word(out, value.real);
        else
            return store_word(out,
                              std::isnan(value.real) ? std::numeric_limits<double>::quiet_NaN() : value.real + 0.0);
    }
    return store_word(out, value.integer);
}

template <bool Key>
void pack_nested(buffer<char>& out, cell const& value);

/// Appends a cell whose text is padded. A group's labels must outlive the bytes.
template <bool Key = false>
[[gnu::always_inline]] inline void pack(buffer<char>& out, cell const& value) {
    if (value.type >= kind::list) [[unlikely]]
        return pack_nested<Key>(out, value);
    out.end_at(pack_flat<Key>(out.room(value.size + packing_overhead), value));
}

template <bool Key>
void pack_nested(buffer<char>& out, cell const& value) {
    if (value.type == kind::object)
        fail(cause::usage, "a column that is no cell type cannot be grouped, sorted or stored");
    out.push_back(static_cast<char>(short_text + static_cast<std::uint32_t>(value.type)));
    std::span<cell const> items;
    if (value.type == kind::group) {
        auto const& group = *static_cast<cell_group const*>(value.object);
        store_word(out.extend(sizeof(void const*)), static_cast<void const*>(group.labels));
        items = {group.cells, group.labels->size()};
    } else {
        store_word(out.extend(sizeof value.size), value.size);
        items = value.children();
    }
    for (cell const& item : items) pack<Key>(out, item);
}

inline char const* unpack_nested(char const* in, cell& out, arena& memory);

/// Reads one packed cell, which borrows its text from `in`, and returns the end of its bytes.
inline char const* unpack(char const* in, cell& out, arena& memory) {
    auto const first = static_cast<unsigned char>(*in++);
    if (first < short_text) {
        out = cell::of_text({in, first});
        return in + first;
    }
    out = cell::of(static_cast<kind>(first - short_text), 0);
    if (out.is_null()) return in;
    if (out.type >= kind::text) return unpack_nested(in, out, memory);
    out.size = static_cast<unsigned char>(*in);
    if (out.type == kind::real) out.real = load_word<double>(in + 1);
    else out.integer = load_word<std::int64_t>(in + 1);
    return in + 9;
}

inline char const* unpack_nested(char const* in, cell& out, arena& memory) {
    cell_group* group = nullptr;
    if (out.type == kind::group) {
        group = memory.allocate<cell_group>(1);
        group->labels = static_cast<schema const*>(load_word<void const*>(in));
        in += sizeof(void const*);
    } else {
        out.size = load_word<std::uint32_t>(in);
        in += sizeof out.size;
        if (out.has_characters()) {
            out.characters = in;
            return in + out.size;
        }
    }
    std::size_t const count = group != nullptr ? group->labels->size() : out.size;
    cell* const items = memory.allocate<cell>(count);
    for (std::size_t i = 0; i < count; ++i) in = unpack(in, items[i], memory);
    if (group == nullptr) {
        out.items = items;
    } else {
        group->cells = items;
        out.object = group;
    }
    return in;
}

/// `value` with its text and items held by `memory`.
inline cell keep_cell(cell const& value, arena& memory) {
    if (value.has_characters()) return cell::of_text(memory.keep(value.text()), value.type);
    if (!value.has_items()) return value;
    cell* const items = memory.allocate<cell>(value.size);
    for (std::size_t i = 0; i < value.size; ++i) items[i] = keep_cell(value.items[i], memory);
    return cell::of_items(value.type, items, value.size);
}

} // namespace penstock::detail
