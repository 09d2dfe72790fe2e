#pragma once

#include "check.hpp"

#include <penstock/value/converter.hpp>

#include <optional>

namespace fuzz {

using namespace penstock;

/// The value of text that has digits after it, which a fast path must not take for part of it.
inline std::optional<cell> converted(converter const& to, std::string_view text) {
    std::string const padded = std::string(text) + std::string(padding, '7');
    arena memory;
    cell out;
    std::string why;
    if (to.from_text({padded.data(), text.size()}, false, out, memory, why) == verdict::good) return out;
    require(!why.empty(), "a refusal has a reason");
    return std::nullopt;
}

inline std::string shown(std::optional<cell> const& value) { return value ? detail::text_of(*value) : "refused"; }

/// The same, checked against the general code, which a space in front forces, and against reading it back.
inline std::optional<cell> checked(converter const& to, std::string_view text) {
    std::optional<cell> const value = converted(to, text);
    require_same(shown(value), shown(converted(to, " " + std::string(text))), "the fast path agrees with the rest");
    if (value)
        require_same(shown(value), shown(converted(converter(to.type(), {.decimal_mark = '.'}), shown(value))),
                     "what is written reads back");
    return value;
}

} // namespace fuzz
