#pragma once

#include <penstock/formats/json/syntax.hpp>
#include <penstock/value/arena.hpp>
#include <penstock/value/cell.hpp>

#include <simdjson.h>

#include <cstdint>
#include <new>
#include <string_view>

namespace penstock::detail {

static_assert(padding >= simdjson::SIMDJSON_PADDING);

/// One value of a parsed record. Its items or members follow it in memory.
struct json_value {
    std::string_view key;
    std::string_view source; ///< As it is written.
    std::string_view text;   ///< Of a string.
    std::size_t extent;      ///< This value and all that it holds.

    bool is_object() const { return source[0] == '{'; }
    bool is_array() const { return source[0] == '['; }
    bool is_string() const { return source[0] == '"'; }
    bool is_null() const { return source[0] == 'n'; }

    template <class Visit>
    void for_each(Visit visit) const {
        for (json_value const* child = this + 1; child != this + extent; child += child->extent) visit(*child);
    }

    /// Text, null, or else JSON on one line, in padded memory that lasts as long as the source and `memory`.
    cell to_cell(arena& memory) const {
        if (is_null()) return {};
        if (is_string()) return cell::of_text(text.data() == source.data() + 1 ? text : memory.copy(text));
        if (!is_object() && !is_array()) return cell::of_text(source, kind::json);
        char* const compact = memory.allocate(source.size());
        std::size_t size = 0;
        if (simdjson::minify(source.data(), source.size(), compact, size) != simdjson::SUCCESS)
            fail(cause::data, "simdjson cannot minify {}", excerpt(source));
        return cell::of_text({compact, size}, kind::json);
    }
};

/// Parses one record with simdjson. Every value is visited and so checked, and numbers keep their digits.
class json_tree {
public:
    /// The value of padded text that starts with a brace, good until the next call; null if it is refused.
    json_value const* parse(std::string_view text, std::size_t max_depth) {
        values_.clear();
        if (text.size() > parser_.capacity() &&
            parser_.allocate(text.size() + 4096, max_depth + 2) != simdjson::SUCCESS)
            throw std::bad_alloc();
        simdjson::ondemand::document document;
        simdjson::ondemand::value root;
        bool const is_good = ok(parser_.iterate(text.data(), text.size(), text.size() + padding).get(document)) &&
                             ok(document.get_value().get(root)) && add({}, root, max_depth);
        return is_good && values_[0].source.size() == text.size() ? values_.data() : nullptr;
    }

private:
    static bool ok(simdjson::error_code code) {
        if (code == simdjson::MEMALLOC) throw std::bad_alloc();
        return code == simdjson::SUCCESS;
    }

    bool add(std::string_view key, simdjson::ondemand::value value, std::size_t levels) {
        std::size_t const at = values_.size();
        values_.extend(1);
        std::string_view const token = trimmed(value.raw_json_token());
        if (token.empty()) return false;
        std::string_view text;
        char const* const start = token.data();
        char const* end = start + token.size();
        if (token[0] == '{' || token[0] == '[') {
            last_end_ = start + 1;
            if (levels == 0 || !(token[0] == '{' ? add_members(value, levels - 1) : add_items(value, levels - 1)))
                return false;
            end = skip_json_space(last_end_) + 1;
        } else if (token[0] == '"') {
            if (!ok(value.get_string().get(text))) return false;
            if (text.size() + 2 == token.size()) text = token.substr(1, text.size());
        } else if (json_word_end(start) != end) {
            return false;
        }
        values_[at] = {key, {start, end}, text, values_.size() - at};
        last_end_ = end;
        return true;
    }

    bool add_members(simdjson::ondemand::value& value, std::size_t levels) {
        simdjson::ondemand::object object;
        if (!ok(value.get_object().get(object))) return false;
        for (auto member : object) {
            std::string_view key;
            simdjson::ondemand::value inner;
            if (!ok(member.unescaped_key().get(key)) || !ok(member.value().get(inner)) || !add(key, inner, levels))
                return false;
        }
        return true;
    }

    bool add_items(simdjson::ondemand::value& value, std::size_t levels) {
        simdjson::ondemand::array array;
        if (!ok(value.get_array().get(array))) return false;
        for (auto item : array) {
            simdjson::ondemand::value inner;
            if (!ok(item.get(inner)) || !add({}, inner, levels)) return false;
        }
        return true;
    }

    simdjson::ondemand::parser parser_;
    buffer<json_value> values_;
    char const* last_end_ = nullptr;
};

} // namespace penstock::detail
