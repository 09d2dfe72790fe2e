#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/ascii.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/utf8.hpp>

#include <charconv>
#include <string_view>

namespace penstock::detail {

/// Walks one level of the JSON text that holds a list or nested row inside a flat cell, such as a CSV field.
/// Strings come as `text`, and all else but null as `json`.
class json_walker {
public:
    json_walker(std::string_view text, arena& memory) : text_(trimmed(text)), memory_(memory) {}

    /// Calls `visit(cell)` for each item. False if the text is not an array, or `visit` says so.
    template <class Visit>
    bool items(Visit visit) {
        return members('[', ']', [&] {
            cell item;
            return value(item) && visit(item);
        });
    }

    /// Calls `visit(key, cell)` for each member. False if the text is not an object, or `visit` says so.
    template <class Visit>
    bool fields(Visit visit) {
        return members('{', '}', [&] {
            cell key;
            cell item;
            return value(key) && key.type == kind::text && take(':') && value(item) && visit(key.text(), item);
        });
    }

    /// Reads the next value.
    bool value(cell& out) {
        text_ = trimmed(text_);
        std::size_t size = 0;
        for (int depth = 0; size < text_.size(); ++size) {
            char const c = text_[size];
            if (depth == 0 && (c == ',' || c == ':' || c == ']' || c == '}' || is_space(c))) break;
            if (c == '[' || c == '{') ++depth;
            if ((c == ']' || c == '}') && --depth == 0) {
                ++size;
                break;
            }
            if (c != '"') continue;
            for (++size; size < text_.size() && text_[size] != '"'; ++size) size += text_[size] == '\\' ? 1 : 0;
        }
        if (size == 0 || size > text_.size()) return false;
        std::string_view const token = text_.substr(0, size);
        text_.remove_prefix(size);
        if (token[0] == '"') return token.back() == '"' && unescape(token.substr(1, size - 2), out);
        out = token == "null" ? cell{} : cell::of_text(token, kind::json);
        return true;
    }

private:
    template <class Member>
    bool members(char open, char close, Member member) {
        if (!take(open)) return false;
        if (take(close)) return text_.empty();
        do {
            if (!member()) return false;
        } while (take(','));
        return take(close) && text_.empty();
    }

    bool take(char c) {
        text_ = trimmed(text_);
        if (!text_.starts_with(c)) return false;
        text_.remove_prefix(1);
        return true;
    }

    static bool code_unit(std::string_view& text, std::uint32_t& unit) {
        if (text.size() < 6 || !text.starts_with("\\u") ||
            std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6)
            return false;
        text.remove_prefix(6);
        return true;
    }

    bool unescape(std::string_view text, cell& out) {
        char* const begin = memory_.allocate(text.size());
        char* end = begin;
        while (!text.empty()) {
            if (text[0] == '"') return false;
            if (text[0] != '\\') {
                *end++ = text[0];
                text.remove_prefix(1);
            } else if (std::uint32_t code = 0; code_unit(text, code)) {
                if (code >= 0xD800 && code < 0xE000) {
                    std::uint32_t low = 0;
                    if (code >= 0xDC00 || !code_unit(text, low) || low < 0xDC00 || low >= 0xE000) return false;
                    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
                }
                end = put_character(end, code);
            } else {
                std::size_t const known = text.size() < 2 ? nowhere : std::string_view("\"\\/bfnrt").find(text[1]);
                if (known == nowhere) return false;
                *end++ = "\"\\/\b\f\n\r\t"[known];
                text.remove_prefix(2);
            }
        }
        out = cell::of_text({begin, end});
        return true;
    }

    std::string_view text_;
    arena& memory_;
};

} // namespace penstock::detail
