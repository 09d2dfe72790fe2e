#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/error.hpp>
#include <penstock/value/utf8.hpp>

#include <expat.h>

#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <string_view>

// Any column name as an XML name and back. A character that a name cannot have is spelt _xHHHH_, as in SQL/XML.
namespace penstock::detail {

inline constexpr std::string_view xml_own_uri = "http://www.w3.org/XML/1998/namespace";
inline constexpr std::string_view xml_schema_uri = "http://www.w3.org/2001/XMLSchema-instance";
/// Of the attributes `list`, which marks an element whose children are a list's items, and `nil`, which names
/// an element's null attributes.
inline constexpr std::string_view xml_marks_uri = "urn:penstock:xml:1";
/// The column that holds an element's own text.
inline constexpr std::string_view xml_text_column = "#text";
inline constexpr std::string_view xml_empty_name = "_x_";

using expat_parser = std::unique_ptr<XML_ParserStruct, decltype(&::XML_ParserFree)>;

inline expat_parser own_parser(XML_Parser made) {
    if (made == nullptr) throw std::bad_alloc();
    return {made, &::XML_ParserFree};
}

/// How many hexadecimal digits follow the "_x" with which `text` starts, up to eight.
inline std::size_t escape_digits(std::string_view text, std::uint32_t& code) {
    if (!text.starts_with("_x")) return 0;
    std::string_view const digits = text.substr(2, 8);
    return static_cast<std::size_t>(std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr -
                                    digits.data());
}

inline std::string decode_xml_name(std::string_view name) {
    std::string made;
    if (name == xml_empty_name) return made;
    while (!name.empty()) {
        std::uint32_t code = 0;
        std::size_t const digits = escape_digits(name, code);
        bool const is_escape =
            digits >= 4 && name.substr(2 + digits, 1) == "_" && code <= 0x10FFFF && (code < 0xD800 || code >= 0xE000);
        char bytes[4] = {name[0]};
        made.append(bytes, is_escape ? put_character(bytes, code) : bytes + 1);
        name.remove_prefix(is_escape ? digits + 3 : 1);
    }
    return made;
}

/// Editions of XML differ on the characters beyond ASCII that a name may have. Expat keeps to the strictest.
inline bool fits_xml_name(std::string_view character, bool first) {
    if (char const c = character[0]; character.size() == 1)
        return is_letter(c) || c == '_' || (!first && (is_digit(c) || c == '-' || c == '.'));
    thread_local std::map<std::string, bool> answers;
    auto const [answer, is_new] = answers.try_emplace(fmt::format("<{}{}/>", first ? "" : "a", character));
    if (is_new)
        answer->second = ::XML_Parse(own_parser(::XML_ParserCreate("UTF-8")).get(), answer->first.data(),
                                     static_cast<int>(answer->first.size()), XML_TRUE) == XML_STATUS_OK;
    return answer->second;
}

/// A name without a prefix.
inline std::string encode_xml_name(std::string_view name) {
    if (name.empty()) return std::string(xml_empty_name);
    std::string made;
    for (std::size_t at = 0, start = 0; at < name.size(); start = at) {
        char32_t const code = next_character(name, at);
        if (code == not_a_character) fail(cause::data, "a column's name is not UTF-8");
        std::uint32_t unused = 0;
        bool const misleads = escape_digits(name.substr(start), unused) >= 4 ||
                              (start == 0 && (name == xml_empty_name || name == "xmlns"));
        std::string_view const character = name.substr(start, at - start);
        if (!misleads && fits_xml_name(character, start == 0)) made += character;
        else made += fmt::format("_x{:0{}X}_", static_cast<std::uint32_t>(code), code > 0xFFFF ? 8 : 4);
    }
    return made;
}

/// The parts of a name as expat gives it.
struct xml_name {
    /// No XML text has this character.
    static constexpr char separator = '\x01';
    std::string_view uri, local, prefix;

    explicit xml_name(std::string_view joined) : local(joined) {
        std::size_t at = local.find(separator);
        if (at == std::string_view::npos) return;
        uri = joined.substr(0, at);
        local.remove_prefix(at + 1);
        at = local.find(separator);
        if (at == std::string_view::npos) return;
        prefix = local.substr(at + 1);
        local = local.substr(0, at);
    }

    /// As a column names it: with the user's prefix for its namespace, or else with the document's.
    std::string shown(std::map<std::string, std::string> const& namespaces) const {
        auto const with = [&](std::string_view before) {
            return fmt::format("{}{}{}", before, before.empty() ? "" : ":", decode_xml_name(local));
        };
        if (uri.empty()) return with("");
        for (auto const& [own_prefix, own_uri] : namespaces)
            if (own_uri == uri) return with(own_prefix);
        return with(namespaces.contains(std::string(prefix)) ? fmt::format("{{{}}}", uri) : prefix);
    }
};

} // namespace penstock::detail
