#pragma once

#include <penstock/value/wide_bytes.hpp>

#include <bit>
#include <cstddef>
#include <string_view>

namespace penstock::detail {

/// The line ends in `text`: LF, CRLF, and a CR on its own.
inline std::size_t count_lines(std::string_view text) {
    std::size_t const whole = text.empty() ? 0 : (text.size() - 1) / 64 * 64;
    std::size_t count = with_widest_bytes([text, whole]<class Bytes>(Bytes) __attribute__((always_inline)) {
        std::size_t found = 0;
        for (char const* bytes = text.data(); bytes != text.data() + whole; bytes += 64) {
            std::uint64_t const lone = Bytes::equal(bytes, '\r') & ~Bytes::equal(bytes + 1, '\n');
            found += static_cast<std::size_t>(std::popcount(Bytes::equal(bytes, '\n') | lone));
        }
        return found;
    });
    for (std::size_t i = whole; i < text.size(); ++i)
        count += text[i] == '\n' || (text[i] == '\r' && text.substr(i, 2) != "\r\n") ? 1 : 0;
    return count;
}

} // namespace penstock::detail
