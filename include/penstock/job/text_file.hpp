#pragma once

#include <penstock/io/line_cutter.hpp>
#include <penstock/io/place.hpp>
#include <penstock/value/line_count.hpp>
#include <penstock/value/utf8.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace penstock::detail {

/// A small text that a person has written, with LF for its line ends and no BOM.
struct written_text {
    std::string name;
    std::string text;

    /// "name:line:column" of a byte.
    std::string position(std::size_t at) const {
        std::string_view const before = std::string_view(text).substr(0, at);
        return fmt::format("{}:{}:{}", name, count_lines(before) + 1,
                           count_characters(before.substr(before.rfind('\n') + 1)) + 1);
    }

    template <class... Args>
    [[noreturn]] void refuse(std::size_t at, fmt::format_string<Args const&...> format,
                             Args const&... arguments) const {
        fail(cause::usage, "{}: {}", position(at), fmt::format(format, arguments...));
    }
};

inline written_text read_written_text(place const& where) {
    constexpr std::size_t limit = std::size_t{1} << 20;
    input_series const next = where.read({});
    std::optional<input> const only = next();
    if (!only || next()) fail(cause::usage, "{}: exactly one file is needed", where.name());
    buffer<char> bytes;
    while (only->bytes->read_into(bytes, limit) != 0)
        if (bytes.size() > limit) fail(cause::usage, "{}: the file is larger than the limit of 1 MiB", only->name);
    written_text file{only->name, {}};
    std::string_view const all = bytes.text();
    for (std::size_t at = all.starts_with(utf8_bom) ? utf8_bom.size() : 0; at < all.size(); ++at)
        if (all.substr(at, 2) != "\r\n") file.text += all[at] == '\r' ? '\n' : all[at];
    if (std::size_t const at = std::min(find_invalid_utf8(file.text), file.text.find('\0')); at != std::string::npos)
        file.refuse(at, "the byte 0x{:02X} is not UTF-8 text; save the file as UTF-8", file.text[at] & 0xFF);
    return file;
}

} // namespace penstock::detail
