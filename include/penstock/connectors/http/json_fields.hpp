#pragma once

#include <penstock/io/line_cutter.hpp>
#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>

#include <simdjson.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace penstock::detail {

/// Looks up single values in a JSON response. A dotted name is a path, and a key that has the dot wins.
class json_fields {
public:
    explicit json_fields(std::string_view text)
        : text_(text.substr(text.starts_with(utf8_bom) ? utf8_bom.size() : 0)) {}

    std::string_view whole() const { return trimmed({text_.data(), text_.size()}); }

    /// The JSON text of a value; of the whole for an empty path. What lies under a null is null.
    std::optional<std::string_view> find(std::string_view path) {
        return path.empty() ? whole() : find_in(whole(), path);
    }

    /// A string's content, or any other value as it is written; none if it is null or absent.
    std::optional<std::string> text(std::string_view path) {
        std::optional<std::string_view> const value = find(path);
        if (!value || *value == "null") return std::nullopt;
        if (!value->starts_with('"')) return std::string(*value);
        auto document = open(*value);
        return std::string(checked(document.get_string()));
    }

    /// The size of an array; none for anything else, also null, which some servers send with an error.
    std::optional<std::size_t> count(std::string_view path) {
        std::optional<std::string_view> const value = find(path);
        if (!value || !value->starts_with('[')) return std::nullopt;
        auto document = open(*value);
        return checked(document.count_elements());
    }

private:
    template <class T>
    static T checked(simdjson::simdjson_result<T> result) {
        if (result.error() != simdjson::SUCCESS)
            fail(cause::data, "the response is not valid JSON: {}", simdjson::error_message(result.error()));
        return std::move(result).value_unsafe();
    }

    /// Any part of the text has enough readable bytes after it.
    simdjson::ondemand::document open(std::string_view part) {
        return checked(parser_.iterate(part.data(), part.size(), part.size() + simdjson::SIMDJSON_PADDING));
    }

    std::optional<std::string_view> find_in(std::string_view object, std::string_view path) {
        if (object == "null") return object;
        if (!object.starts_with('{')) return std::nullopt;
        std::string_view inner;
        std::size_t used = 0;
        auto document = open(object);
        for (auto member : checked(document.get_object())) {
            std::string_view const key = checked(member.unescaped_key());
            if (key != path && !(path.starts_with(key) && path[key.size()] == '.' && key.size() >= used)) continue;
            inner = trimmed(checked(simdjson::to_json_string(member.value())));
            if (key == path) return inner;
            used = key.size() + 1;
        }
        return used == 0 ? std::nullopt : find_in(inner, path.substr(used));
    }

    simdjson::padded_string text_;
    simdjson::ondemand::parser parser_;
};

} // namespace penstock::detail
