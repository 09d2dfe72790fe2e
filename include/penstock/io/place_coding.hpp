#pragma once

#include <penstock/io/compression.hpp>
#include <penstock/io/encoding.hpp>
#include <penstock/io/place.hpp>

#include <memory>
#include <optional>
#include <string>
#include <utility>

// Compression and encodings, which stand between any format and any place.
namespace penstock::detail {

template <class>
input_series read_place(std::shared_ptr<place_kind const> const& where, cancellation const& stop, std::string encoding,
                        expansion_limits limits) {
    return [next = where->read(stop), encoding = std::move(encoding), alive = where, limits, stop] {
        std::optional<input> found = next();
        if (!found) return found;
        if (auto const* const packed = compression_for(found->name)) {
            stop.expect_state();
            found->bytes =
                std::make_unique<limited_expansion>(*packed, input{found->name, std::move(found->bytes)}, limits);
        }
        if (!encoding.empty())
            found->bytes = std::make_unique<decoding_reader>(input{found->name, std::move(found->bytes)}, encoding);
        return found;
    };
}

template <class>
std::shared_ptr<byte_writer> write_place(place_kind const& where, write_context const& run,
                                         std::string const& encoding) {
    auto const* const packed = compression_for(where.name());
    std::shared_ptr<byte_writer> out = where.write(run);
    if (packed != nullptr) out = packed->compress(std::move(out), run.threads);
    if (!encoding.empty()) out = std::make_shared<encoding_writer>(std::move(out), where.name(), encoding);
    return out;
}

} // namespace penstock::detail
