#pragma once

#include <penstock/formats/json/syntax.hpp>
#include <penstock/value/buffer.hpp>

#include <simdjson.h>

#include <new>
#include <string_view>

namespace penstock::detail {

static_assert(padding >= simdjson::SIMDJSON_PADDING);

/// Has simdjson visit every value of a record, which is how it checks them. Numbers may have any size.
class json_checker {
public:
    /// Whether padded text that starts with a brace is one well-formed object.
    bool accepts(std::string_view text, std::size_t max_depth) {
        if (text.size() > parser_.capacity() &&
            parser_.allocate(text.size() + 4096, max_depth + 2) != simdjson::SUCCESS)
            throw std::bad_alloc();
        bool const is_good = check_document(text, max_depth) && last_end_ == text.data() + text.size();
        // Its index takes four bytes for each token, and each morsel has a checker.
        if (text.size() > largest_kept_size) parser_ = simdjson::ondemand::parser();
        return is_good;
    }

private:
    static constexpr std::size_t largest_kept_size = std::size_t{1} << 20;

    static bool ok(simdjson::error_code code) {
        if (code == simdjson::MEMALLOC) throw std::bad_alloc();
        return code == simdjson::SUCCESS;
    }

    bool check_document(std::string_view text, std::size_t levels) {
        simdjson::ondemand::document document;
        simdjson::ondemand::value root;
        return ok(parser_.iterate(text.data(), text.size(), text.size() + padding).get(document)) &&
               ok(document.get_value().get(root)) && check(root, levels);
    }

    bool check(simdjson::ondemand::value value, std::size_t levels) {
        std::string_view const token = trimmed(value.raw_json_token());
        if (token.empty()) return false;
        char const* const start = token.data();
        if (token[0] != '{' && token[0] != '[') {
            last_end_ = start + token.size();
            return token[0] == '"' ? ok(value.get_string().error()) : json_word_end(start) == last_end_;
        }
        last_end_ = start + 1;
        if (levels == 0 || !(token[0] == '{' ? check_members(value, levels - 1) : check_items(value, levels - 1)))
            return false;
        last_end_ = skip_json_space(last_end_) + 1;
        return true;
    }

    bool check_members(simdjson::ondemand::value& value, std::size_t levels) {
        simdjson::ondemand::object object;
        if (!ok(value.get_object().get(object))) return false;
        for (auto member : object) {
            simdjson::ondemand::value inner;
            if (!ok(member.unescaped_key().error()) || !ok(member.value().get(inner)) || !check(inner, levels))
                return false;
        }
        return true;
    }

    bool check_items(simdjson::ondemand::value& value, std::size_t levels) {
        simdjson::ondemand::array array;
        if (!ok(value.get_array().get(array))) return false;
        for (auto item : array) {
            simdjson::ondemand::value inner;
            if (!ok(item.get(inner)) || !check(inner, levels)) return false;
        }
        return true;
    }

    simdjson::ondemand::parser parser_;
    char const* last_end_ = nullptr;
};

} // namespace penstock::detail
