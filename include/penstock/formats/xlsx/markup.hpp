#pragma once

#include <penstock/formats/xlsx/grid.hpp>
#include <penstock/value/ascii.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/simd.hpp>
#include <penstock/value/utf8_check.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// The XML inside a workbook. It has no document type, and pieces of it can be read on their own, on any thread.
namespace penstock::detail::excel {

/// Damage whose place the catcher adds.
struct malformed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

[[noreturn, gnu::cold]] inline void refuse(std::string_view what, std::string_view text) {
    throw malformed(fmt::format(fmt::runtime(what), excerpt(text)));
}

inline std::uint32_t to_count(std::string_view text, int base = 10) {
    std::uint32_t count = 0;
    auto const [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count, base);
    if (problem != std::errc() || end != text.data() + text.size()) refuse("{} is not a count", text);
    return count;
}

inline void require_utf8(std::string_view text) {
    if (find_invalid_utf8(text) != nowhere) throw malformed("the XML is not UTF-8");
}

/// Where the comment, CDATA section or instruction at the start of `text` ends, or `nowhere`.
inline std::size_t section_end(std::string_view text) {
    if (text.starts_with("<!D")) throw malformed("a workbook has no DOCTYPE");
    std::string_view const mark = text.starts_with("<?") ? "?>" : text.starts_with("<![") ? "]]>" : "-->";
    std::size_t const at = text.find(mark, 2);
    return at == nowhere ? at : at + mark.size();
}

inline void append_character(buffer<char>& out, char32_t code) { out.end_at(put_character(out.room(4), code)); }
constexpr bool is_surrogate(std::uint32_t code) { return code >> 11 == 0xD800 >> 11; }

inline char32_t entity_value(std::string_view name) {
    constexpr std::pair<std::string_view, char32_t> known[] = {
        {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
    for (auto const& [each, code] : known)
        if (each == name) return code;
    std::uint32_t const code = name.starts_with("#x")  ? to_count(name.substr(2), 16)
                               : name.starts_with('#') ? to_count(name.substr(1))
                                                       : 0;
    if (code == 0 || code > 0x10FFFF || is_surrogate(code)) refuse("there is no entity {}", name);
    return code;
}

/// Appends character data with its entities, line ends and "_x000D_" escapes resolved.
inline void append_unescaped(buffer<char>& out, std::string_view text) {
    while (true) {
        std::size_t plain = 0;
        while (plain < text.size() && text[plain] != '&' && text[plain] != '_' && text[plain] != '\r') ++plain;
        out.append(text.substr(0, plain));
        text.remove_prefix(plain);
        if (text.empty()) return;
        std::size_t size = 1;
        char32_t code = '_';
        if (text[0] == '&') {
            size = text.find(';') + 1;
            if (size == 0) refuse("{} has a bare ampersand", text);
            code = entity_value(text.substr(1, size - 2));
        } else if (text[0] == '\r') {
            size = text.starts_with("\r\n") ? 2 : 1;
            code = '\n';
        } else if (int const high = escaped_character(text); high >= 0) {
            int const low = escaped_character(text.substr(7));
            bool const is_pair = high >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
            if (is_pair || !is_surrogate(static_cast<std::uint32_t>(high))) {
                code = static_cast<char32_t>(is_pair ? 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF) : high);
                size = is_pair ? 14 : 7;
            }
        }
        append_character(out, code);
        text.remove_prefix(size);
    }
}

/// Walks from tag to tag. Names come without their prefix, and an empty element gives a start and an end.
class markup {
public:
    explicit markup(std::string_view text) : rest_(text) {}

    std::string_view name() const { return name_; }
    /// The name with any prefix.
    std::string_view full_name() const { return full_name_; }
    bool is_end() const { return is_end_; }
    bool is_empty() const { return is_empty_; }
    /// What follows the tag. Unless the tag is empty, a caller may take whole elements off it.
    std::string_view& rest() { return rest_; }

    /// Goes to the next tag, if the text holds all of one. Character data on the way is appended to `content`.
    bool next(buffer<char>* content = nullptr) {
        if (std::exchange(is_empty_, false)) return is_end_ = true;
        while (!rest_.empty()) {
            if (rest_[0] != '<') {
                std::size_t const size = std::min(rest_.find('<'), rest_.size());
                if (content != nullptr) append_unescaped(*content, rest_.substr(0, size));
                rest_.remove_prefix(size);
            } else if (rest_.size() > 1 && rest_[1] != '!' && rest_[1] != '?') {
                return read_tag();
            } else {
                std::size_t const size = section_end(rest_);
                if (size == nowhere) return false;
                if (content != nullptr && rest_.starts_with("<![CDATA[")) content->append(rest_.substr(9, size - 12));
                rest_.remove_prefix(size);
            }
        }
        return false;
    }

    /// In a block of whole elements, goes to the next one named `wanted`; false at the end.
    bool next_named(std::string_view wanted) {
        for (; next(); skip()) {
            if (is_end_) refuse("the element {} was never opened", name_);
            if (name_ == wanted) return true;
        }
        if (!rest_.empty()) refuse("{} is not closed", rest_);
        return false;
    }

    /// Goes to the next child of `parent`, or else to its end. The caller reads or skips each child whole.
    bool child_of(std::string_view parent, buffer<char>* content = nullptr) {
        if (!next(content) || (is_end_ && name_ != parent)) refuse("the element {} is not closed", parent);
        return !is_end_;
    }

    /// Goes from a start tag to its end tag.
    void skip() {
        std::string_view const own = name_;
        std::size_t depth = 0;
        while (depth == 0 ? child_of(own) : next()) depth = is_end_ ? depth - 1 : depth + 1;
        if (depth != 0) refuse("the element {} is not closed", own);
    }

    /// Goes from a start tag to its end tag, and appends the text between them.
    void append_content(buffer<char>& out) {
        if (child_of(name_, &out)) refuse("the element {} stands where text belongs", name_);
    }

    /// The same for a string that may be made of formatted runs. Phonetic guides are left out.
    void append_string(buffer<char>& out) {
        for (std::string_view const own = name_; child_of(own);) {
            if (name_ == "t") append_content(out);
            else if (name_ == "r" && own != "r") append_string(out);
            else skip();
        }
    }

    /// The value as it is written.
    std::optional<std::string_view> attribute(std::string_view wanted) const {
        for (std::string_view text = trimmed(attributes_); !text.empty();) {
            std::size_t const equals = text.find('=');
            std::string_view const key = trimmed(text.substr(0, equals));
            std::string_view const value = equals == nowhere ? "" : trimmed(text.substr(equals + 1));
            std::size_t const end = value.empty() || !is_quote(value[0]) ? nowhere : value.find(value[0], 1);
            if (end == nowhere) refuse("{} is not an attribute", text);
            if (local(key) == wanted && !key.starts_with("xmlns")) return value.substr(1, end - 1);
            text = value.substr(end + 1);
        }
        return std::nullopt;
    }

    /// The value as text; empty if there is none.
    std::string text_of(std::string_view wanted) const {
        buffer<char> text;
        append_unescaped(text, attribute(wanted).value_or(""));
        return std::string(text.text());
    }

private:
    static bool is_quote(char c) { return c == '"' || c == '\''; }
    static std::string_view local(std::string_view name) { return name.substr(name.rfind(':') + 1); }

    bool read_tag() {
        is_end_ = rest_[1] == '/';
        std::size_t const first = is_end_ ? 2 : 1;
        std::size_t at = first;
        while (at < rest_.size() && rest_[at] > ' ' && rest_[at] != '>' && rest_[at] != '/') ++at;
        std::size_t const name_end = at;
        for (char quote = 0; at < rest_.size() && (quote != 0 || rest_[at] != '>'); ++at) {
            if (rest_[at] == '<') refuse("the tag {} is not closed", rest_.substr(0, at));
            if (quote == 0 ? is_quote(rest_[at]) : rest_[at] == quote) quote = quote == 0 ? rest_[at] : '\0';
        }
        if (at == rest_.size()) return false;
        is_empty_ = !is_end_ && rest_[at - 1] == '/';
        full_name_ = rest_.substr(first, name_end - first);
        name_ = local(full_name_);
        attributes_ = rest_.substr(name_end, at - name_end - (is_empty_ ? 1 : 0));
        rest_.remove_prefix(at + 1);
        return true;
    }

    std::string_view rest_;
    std::string_view full_name_;
    std::string_view name_;
    std::string_view attributes_;
    bool is_end_ = false;
    bool is_empty_ = false;
};

/// `starts_with`, in a form that compiles to a few comparisons of words.
[[gnu::always_inline]] inline bool starts_as(std::string_view text, std::string_view start) {
    return text.size() >= start.size() && std::memcmp(text.data(), start.data(), start.size()) == 0;
}

/// How many bytes of padded `text` come before a '<' or something to unescape.
inline std::size_t plain_size(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); at += byte_vector::size) {
        byte_vector const bytes = load_vector(text.data() + at);
        if (std::uint32_t const stops = to_bits((bytes == repeated('<')) | (bytes == repeated('&')) |
                                                (bytes == repeated('_')) | (bytes == repeated('\r'))))
            return std::min(text.size(), at + static_cast<std::size_t>(std::countr_zero(stops)));
    }
    return text.size();
}

/// The quick way through padded XML: if `rest` starts with `before`, plain text and `after`, steps over them.
[[gnu::always_inline]] inline bool take_plain(std::string_view& rest, std::string_view before, std::string_view after,
                                              std::string_view& text) {
    if (!starts_as(rest, before)) return false;
    text = {rest.data() + before.size(), rest.size() - before.size()};
    std::string_view tail = text;
    text.remove_suffix(text.size() - plain_size(text));
    tail.remove_prefix(text.size());
    if (!starts_as(tail, after)) return false;
    tail.remove_prefix(after.size());
    rest = tail;
    return true;
}

} // namespace penstock::detail::excel
