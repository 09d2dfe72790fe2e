#pragma once

// Including this header anywhere in a program lets every place read and write names that end in .gz and .zst.

#include <penstock/penstock.hpp>

#include <penstock/io/codec_streams.hpp>
#include <penstock/io/compression.hpp>
#include <penstock/io/gzip.hpp>
#include <penstock/io/zstd.hpp>

#include <memory>
#include <utility>

namespace penstock::detail {

template <class Expander, class Compressor>
bool register_codec(compression& hooks) {
    hooks.expand = [](input packed) -> std::unique_ptr<byte_reader> {
        return std::make_unique<expanding_reader<Expander>>(std::move(packed));
    };
    hooks.compress = [](std::shared_ptr<byte_writer> out, std::size_t threads) -> std::shared_ptr<byte_writer> {
        return std::make_shared<compressing_writer<Compressor>>(std::move(out), threads);
    };
    return true;
}

inline bool const gzip_registered = register_codec<gzip_expander, gzip_compressor>(gzip_compression);
inline bool const zstd_registered = register_codec<zstd_expander, zstd_compressor>(zstd_compression);

} // namespace penstock::detail
