#pragma once

#include <penstock/connectors/curl/spool.hpp>
#include <penstock/io/gzip.hpp>
#include <penstock/value/ascii.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace penstock::detail {

inline void check_response_size(std::string_view name, std::uint64_t size, std::uint64_t limit) {
    if (size > limit)
        fail(cause::data, "{}: the response is larger than the .max_response_size of {} bytes", name, limit);
}

/// A body without its Content-Encoding. libcurl's own decoder takes gzip data that is cut off for whole, and stops
/// after the first of several members.
inline std::shared_ptr<spool> decoded_body(std::shared_ptr<spool> const& body, std::string_view coding,
                                           std::string const& name, std::uint64_t limit) {
    auto const is = [coding](std::string_view word) { return same_ignoring_case(coding, word); };
    if (body->size() == 0 || is("") || is("identity") || is("none")) return body;
    if (!is("gzip") && !is("x-gzip"))
        fail(cause::outside, "{}: the response has the Content-Encoding {}, and only gzip can be read", name,
             excerpt(coding));
    expanding_reader<gzip_expander> packed({name, std::make_unique<spool_reader>(spooled_bytes::all_of(body))});
    auto plain = std::make_shared<spool>();
    for (buffer<char> block; packed.read_into(block, codec_block) > 0; block.clear()) {
        check_response_size(name, plain->size() + block.size(), limit);
        plain->write(block.text());
    }
    return plain;
}

} // namespace penstock::detail
