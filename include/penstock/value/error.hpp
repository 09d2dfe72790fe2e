#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace penstock {

/// Who has to act on a failure.
enum class cause : std::uint8_t {
    usage,       ///< The program asked for something that cannot be done.
    data,        ///< The input is wrong.
    outside,     ///< A file system, server or other program failed.
    undelivered, ///< Files and databases were committed, but a message was not delivered.
    interrupted, ///< The run was told to stop, and has rolled back.
};

/// What every failure of a run throws.
class error : public std::runtime_error {
public:
    error(cause why, std::string const& message) : std::runtime_error(message), why_(why) {}

    cause why() const noexcept { return why_; }

private:
    cause why_;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(cause why, fmt::string_view format,
                                                               fmt::format_args arguments) {
    throw error(why, fmt::vformat(format, arguments));
}

/// Throws an `error` with a formatted message.
template <class... Args>
[[noreturn]] void fail(cause why, fmt::format_string<Args const&...> format, Args const&... arguments) {
#if FMT_VERSION >= 100000
    throw_error(why, format.get(), fmt::make_format_args(arguments...));
#else
    throw_error(why, format, fmt::make_format_args(arguments...));
#endif
}

/// Throws for the system call that has just failed.
[[noreturn]] inline void fail_system(std::string_view subject, std::string_view action, int code = errno) {
    fail(cause::outside, "{}: cannot {}: {}", subject, action, std::generic_category().message(code));
}

/// The user's text in quotes, on one line and cut to a length that suits a message.
inline std::string excerpt(std::string_view text) {
    std::size_t size = text.size() < 80 ? text.size() : 80;
    while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
    std::string out = "\"";
    for (char const c : text.substr(0, size)) {
        if (c == '\n') out += "\\n";
        else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) out += fmt::format("\\x{:02X}", c);
        else out += c;
    }
    return out + (size < text.size() ? "\"..." : "\"");
}

/// Adds `item` to a list that is being written out.
inline void add_to_list(std::string& list, std::string_view item, std::string_view separator = ", ") {
    if (!list.empty()) list += separator;
    list += item;
}

} // namespace detail
} // namespace penstock
