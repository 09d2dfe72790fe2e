#pragma once

#include <penstock/formats/xml/binding.hpp>
#include <penstock/formats/xml/outline.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// Makes the rows of some records on a tape.
class xml_decoder {
public:
    xml_decoder(xml_tape const& tape, morsel& piece, declared_columns const& columns, bool untyped)
        : tape_(tape), piece_(piece), columns_(columns), untyped_(untyped) {
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (columns.name(i) == xml_text_column) text_column_ = i;
    }

    void run(std::span<xml_tape::record const> records) {
        piece_.rows.reset(columns_.size(), records.size());
        for (std::uint32_t record = 0; record < records.size() && !piece_.failed(); ++record) {
            xml_node const& element = tape_.nodes[records[record].node];
            if (untyped_) refuse_late_columns(element, record);
            found_nodes const& found = gather(element, nullptr, columns_.size(), 0);
            for (std::size_t i = 0; i < columns_.size(); ++i) {
                piece_.rows[record][i] = {};
                if (!columns_.is_read(i) || (untyped_ && found[i].nodes.empty() && i != text_column_)) continue;
                verdict const outcome = member(element, found[i], columns_[i], piece_.rows[record][i], 1);
                if (outcome != verdict::good)
                    declared_columns::report(piece_, record, outcome, {blamed_->path(), "type", value_, why_});
            }
        }
    }

private:
    using nodes = std::span<xml_node const* const>;
    struct hits {
        std::vector<xml_node const*> nodes;
        xml_target const* target = nullptr;
    };
    using found_nodes = std::vector<hits>;

    /// For each column of `owner`, the nodes under `element` that hold it.
    found_nodes const& gather(xml_node const& element, converter const* owner, std::size_t width, std::size_t level) {
        if (levels_.size() <= level) levels_.resize(level + 1);
        found_nodes& found = levels_[level];
        if (found.size() < width) found.resize(width);
        for (hits& each : found) each.nodes.clear();
        for (xml_node const* node = &element + 1; node != element.end(); ++node) {
            for (xml_target const& target : node->path->targets) {
                if (target.owner != owner) continue;
                hits& own = found[target.column];
                // A name that has the dot wins over a path.
                if (!own.nodes.empty() && !untyped_ && target.steps != own.target->steps) {
                    if (target.steps > own.target->steps) continue;
                    own.nodes.clear();
                }
                own.target = &target;
                own.nodes.push_back(node);
            }
        }
        return found;
    }

    verdict member(xml_node const& element, hits const& found, converter const& type, cell& out, std::size_t level) {
        column const& declared = type.type();
        if (found.nodes.empty()) {
            if (declared.name == xml_text_column && (element.has_text || !declared.nullable))
                return from_text(own_text(element), type, out);
            if (declared.type == kind::list && !declared.nullable) return list(found.nodes, type, out, level);
            return from_cell(cell::of(kind::absent, 0), type, out);
        }
        xml_node const& first = *found.nodes[0];
        bool const is_one = found.nodes.size() == 1;
        if (untyped_ && (declared.type == kind::any || first.path->form == xml_form::list)) {
            json_.clear();
            put_json(found.nodes, true);
            return from_cell(json_.text() == "null" ? cell{}
                                                    : cell::of_text(piece_.memory.copy(json_.text()), kind::json),
                             type, out);
        }
        if (xml_binding::holds_item(*first.path, *found.target, type)) {
            if (is_one && first.is_nil && !type.children()[0].type().nullable) return value(first, type, out, level);
            return list(found.nodes, type, out, level);
        }
        if (is_one) return value(first, type, out, level);
        return refuse(
            type, text_of(first),
            fmt::format("it occurs {} times in the record; {}", found.nodes.size(),
                        untyped_ ? "raise .sample_size, so that it is read as a list" : "declare it as a std::vector"));
    }

    verdict value(xml_node const& node, converter const& type, cell& out, std::size_t level) {
        kind const wanted = type.type().type;
        if (node.is_nil) return from_cell({}, type, out);
        if (wanted == kind::record && !node.is_attribute()) return nested_row(node, type, out, level);
        if (wanted == kind::list && !node.is_attribute() && !node.has_text) {
            std::vector<xml_node const*> items;
            add_elements(node, items);
            return list(items, type, out, level);
        }
        if (!node.has_elements || node.has_text) return from_text(text_of(node), type, out);
        if (untyped_) return from_cell({}, type, out);
        xml_node const* child = &node + 1;
        while (child->is_attribute()) ++child;
        return refuse(type, "",
                      fmt::format("it holds elements, not text; name one, as in {}", excerpt(child->path->dotted)));
    }

    verdict nested_row(xml_node const& element, converter const& type, cell& out, std::size_t level) {
        std::size_t const width = type.children().size();
        found_nodes const& found = gather(element, &type, width, level);
        cell* const cells = piece_.memory.allocate<cell>(width);
        out = cell::of_items(kind::record, cells, width);
        for (std::size_t i = 0; i < width; ++i)
            if (verdict const outcome = member(element, found[i], type.children()[i], cells[i], level + 1);
                outcome != verdict::good)
                return outcome;
        return accepted(out, type);
    }

    verdict list(nodes items, converter const& type, cell& out, std::size_t level) {
        cell* const cells = piece_.memory.allocate<cell>(items.size());
        out = cell::of_items(kind::list, cells, items.size());
        for (std::size_t i = 0; i < items.size(); ++i)
            if (verdict const outcome = value(*items[i], type.children()[0], cells[i], level); outcome != verdict::good)
                return outcome;
        return accepted(out, type);
    }

    verdict accepted(cell const& made, converter const& type) {
        std::string why;
        if (type.type().accepts == nullptr || type.type().accepts(made, why)) return verdict::good;
        return refuse(type, piece_.memory.copy(detail::text_of(made, type.type())), std::move(why));
    }

    verdict from_text(std::string_view text, converter const& type, cell& out) {
        blamed_ = &type;
        value_ = text;
        return type.from_text(text, true, out, piece_.memory, why_);
    }

    verdict from_cell(cell const& given, converter const& type, cell& out) {
        blamed_ = &type;
        value_ = {};
        return type.from_cell(given, out, piece_.memory, why_);
    }

    verdict refuse(converter const& type, std::string_view value, std::string why) {
        blamed_ = &type;
        value_ = value;
        why_ = std::move(why);
        return verdict::bad;
    }

    static void add_elements(xml_node const& parent, std::vector<xml_node const*>& to) {
        parent.for_each_child([&](xml_node const& child) {
            if (!child.is_attribute()) to.push_back(&child);
        });
    }

    std::string_view text_of(xml_node const& node) const {
        return node.keeps_space ? tape_.text_of(node) : trimmed(tape_.text_of(node));
    }

    /// The text of an element without that of its children.
    std::string_view own_text(xml_node const& element) {
        if (!element.has_elements) return text_of(element);
        std::string text;
        std::size_t from = element.begin;
        auto const add_up_to = [&](std::size_t end) { text += tape_.text.text().substr(from, end - from); };
        element.for_each_child([&](xml_node const& child) {
            if (child.is_attribute()) return;
            add_up_to(child.begin);
            from = child.begin + child.size;
        });
        add_up_to(element.begin + element.size);
        return piece_.memory.copy(element.keeps_space ? text : trimmed(text));
    }

    /// Nodes of one name: an array if the name repeats.
    void put_json(nodes same, bool as_column) {
        xml_path const& path = *same[0]->path;
        if (same.size() == 1 && (path.form == xml_form::list || !(path.repeats || as_column))) put_json(*same[0]);
        else put_array(same);
    }

    void put_array(nodes items) {
        json_.push_back('[');
        for (xml_node const* const item : items) {
            put_json(*item);
            json_.push_back(',');
        }
        close_json(json_, ']');
    }

    void put_json(xml_node const& node) {
        if (node.is_nil && node.extent == 1) return json_.append("null");
        if (node.path->form == xml_form::list) {
            std::vector<xml_node const*> items;
            add_elements(node, items);
            return put_array(items);
        }
        if (node.extent == 1) return append_json_string(json_, text_of(node));
        std::map<std::string_view, std::vector<xml_node const*>> members;
        node.for_each_child([&](xml_node const& child) { members[child.path->name].push_back(&child); });
        auto const put_key = [&](std::string_view key) {
            append_json_string(json_, key);
            json_.push_back(':');
        };
        json_.push_back('{');
        node.for_each_child([&](xml_node const& child) {
            auto const& same = members[child.path->name];
            if (same[0] != &child) return;
            put_key(child.path->name);
            put_json(same, false);
            json_.push_back(',');
        });
        if (node.has_text) {
            put_key(xml_text_column);
            append_json_string(json_, own_text(node));
        }
        close_json(json_, '}');
    }

    /// Stops the run at a value for which `untyped` has no column.
    void refuse_late_columns(xml_node const& element, std::uint32_t record) {
        for (xml_node const* node = &element; node != element.end();) {
            xml_path const& path = *node->path;
            bool const is_record = node == &element;
            bool const is_whole =
                !path.roles.empty() && (path.roles[0]->type().type == kind::any || path.form == xml_form::list);
            bool is_lost = path.roles.empty() && (node->has_text || (!path.is_sampled && node->extent == 1));
            if (is_record) is_lost = node->has_text && text_column_ == nowhere;
            if (is_lost)
                return piece_.fail_at(
                    record, std::make_exception_ptr(error(
                                cause::data, fmt::format("the column {} is not in the records at the top of the first "
                                                         "input, which set the columns; raise .sample_size",
                                                         excerpt(is_record ? xml_text_column : path.dotted)))));
            node = is_whole ? node->end() : node + 1;
        }
    }

    xml_tape const& tape_;
    morsel& piece_;
    declared_columns const& columns_;
    bool untyped_;
    std::size_t text_column_ = nowhere;
    std::deque<found_nodes> levels_;
    buffer<char> json_;
    // The last failure.
    converter const* blamed_ = nullptr;
    std::string_view value_;
    std::string why_;
};

} // namespace penstock::detail
