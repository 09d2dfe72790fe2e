#pragma once

#include <penstock/formats/json/tree.hpp>
#include <penstock/job/plugins/item_layout.hpp>
#include <penstock/job/type_name.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Items and their types in the JSON that a script plug-in speaks.
namespace penstock::detail {

inline constexpr std::string_view script_type_names =
    "any, bool, bytes, date, decimal<0> to decimal<18>, double, instant, int64, text and timestamp, each with ? "
    "after it if it may be null";

/// The column that a script means by a type such as "decimal<2>?".
inline std::optional<column> script_column(std::string_view name, std::string_view type) {
    column made{.name = std::string(name), .nullable = type.ends_with('?')};
    type.remove_suffix(made.nullable ? 1 : 0);
    for (kind const each : {kind::any, kind::boolean, kind::bytes, kind::date, kind::decimal, kind::instant,
                            kind::integer, kind::real, kind::text, kind::timestamp}) {
        made.type = each;
        for (made.scale = 0; made.scale <= (each == kind::decimal ? 18 : 0); ++made.scale)
            if (type_name(made) == type) return made;
    }
    return std::nullopt;
}

/// Most languages would read a JSON number as a float, and lose digits.
inline cell with_decimals_as_text(cell const& value, arena& memory) {
    if (value.type == kind::decimal) return cell::of_text(memory.copy(text_of(value)));
    if (!value.has_items()) return value;
    cell* const items = memory.allocate<cell>(value.size);
    for (std::size_t i = 0; i < value.size; ++i) items[i] = with_decimals_as_text(value.items[i], memory);
    return cell::of_items(value.type, items, value.size);
}

inline void append_for_script(buffer<char>& out, cell const& value, column const& type, arena& memory) {
    std::size_t const start = out.size();
    append_json(out, with_decimals_as_text(value, memory), type);
    // JSON text from a source may be spread over lines.
    if (value.type >= kind::json) std::replace_if(out.begin() + start, out.end(), is_space, ' ');
}

/// The object that a script gets for an item: the columns that it needs, or all if it names none.
inline void append_script_item(buffer<char>& out, item_cells const& each) {
    auto const member = [&](column const& type, cell const& value) {
        append_json_string(out, type.name);
        out.push_back(':');
        append_for_script(out, value, type, each.piece.memory);
        out.push_back(',');
    };
    schema const& columns = each.layout.shape.columns();
    out.push_back('{');
    for (std::size_t i = 0; i < each.needed.size(); ++i) member(columns[each.layout.needs[i].position], each.needed[i]);
    for (std::size_t i = 0; each.needed.empty() && i < columns.size(); ++i)
        if (row_shape::is_plain(columns[i]) && each.cells[i].type != kind::absent) member(columns[i], each.cells[i]);
    close_json(out, '}');
}

/// Turns the objects that a script answers with into rows.
class script_item_reader {
public:
    /// Emits the item once for each object of `items`, with that object's values. If an object has a key that is no
    /// column, it returns that member at once.
    json_value const* emit(json_value const& items, item_cells& each) {
        original_ = each.cells;
        json_value const* unknown = nullptr;
        items.for_each([&](json_value const& object) {
            each.cells = original_;
            object.for_each([&](json_value const& value) {
                if (unknown == nullptr && !take(value, each)) unknown = &value;
            });
            if (unknown == nullptr) each.emit();
        });
        return unknown;
    }

private:
    bool take(json_value const& value, item_cells& each) {
        schema const& columns = each.layout.columns;
        // Keys mostly come in the order of the columns.
        if (++at_ >= columns.size() || columns[at_].name != value.key) at_ = position_of(columns, value.key);
        if (at_ == nowhere || !row_shape::is_plain(columns[at_])) return false;
        if (at_ < each.layout.shape.columns().size() && is_as_sent(value, each)) return true;
        arena& memory = each.piece.memory;
        cell given = value.to_cell(memory);
        if (!given.is_null()) given = cell::of_text(memory.copy(given.text()), given.type);
        each.cells[at_] = each.layout.from_json[at_](given, memory, each.log);
        return true;
    }

    /// A value that comes back unchanged keeps its cell: the text "007" may have been sent as 7.
    bool is_as_sent(json_value const& value, item_cells const& each) {
        cell sent = original_[at_];
        for (std::size_t i = 0; i < each.needed.size(); ++i)
            if (each.layout.needs[i].position == at_) sent = each.needed[i];
        sent_.clear();
        append_for_script(sent_, sent, each.layout.columns[at_], each.piece.memory);
        return sent_.text() == value.source;
    }

    std::vector<cell> original_;
    buffer<char> sent_;
    std::size_t at_ = 0;
};

} // namespace penstock::detail
