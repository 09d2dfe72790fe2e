#pragma once

#include <penstock/value/wide_bytes.hpp>

#include <bit>
#include <cstddef>
#include <string_view>

namespace penstock::detail {

/// The line ends in `text`: LF, CRLF, and a CR on its own.
inline std::size_t count_lines(std::string_view text) {
    std::size_t const whole = text.empty() ? 0 : (text.size() - 1) / 64 * 64;
    char tail[65] = {};
    text.copy(tail, 64, whole);
    return with_widest_bytes([text, whole, &tail]<class Bytes>(Bytes) __attribute__((always_inline)) {
        std::size_t found = 0;
        for (std::size_t at = 0; at <= whole; at += 64) {
            char const* const bytes = at < whole ? &text[at] : tail;
            std::uint64_t const lone = Bytes::equal(bytes, '\r') & ~Bytes::equal(bytes + 1, '\n');
            found += static_cast<std::size_t>(std::popcount(Bytes::equal(bytes, '\n') | lone));
        }
        return found;
    });
}

} // namespace penstock::detail
