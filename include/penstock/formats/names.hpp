#pragma once

#include <penstock/value/ascii.hpp>
#include <penstock/value/utf8.hpp>

#include <clocale>
#include <cwctype>
#include <string>
#include <string_view>

// How the names of columns and sheets are compared when they do not match exactly.
namespace penstock::detail {

/// A letter in lower case, whatever the program's locale; a space for a no-break or ideographic one.
inline char32_t folded_character(char32_t code) {
    if (code == 0xA0 || code == 0x202F || code == 0x3000) return ' ';
    static locale_t const letters = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return letters != nullptr ? ::towlower_l(::towupper_l(code, letters), letters) : code;
}

/// A name without regard to case.
inline std::string folded_name(std::string_view name) {
    std::string made;
    for (std::size_t at = 0; at < name.size();) {
        if ((name[at] & 0x80) == 0) {
            made += to_lower(name[at++]);
            continue;
        }
        char bytes[4] = {name[at]};
        char32_t const code = next_character(name, at);
        made.append(bytes, code == not_a_character ? bytes + 1 : put_character(bytes, folded_character(code)));
    }
    return made;
}

/// A name without regard to case and to spaces around it.
inline std::string loose_name(std::string_view name) { return std::string(trimmed(folded_name(name))); }

} // namespace penstock::detail
