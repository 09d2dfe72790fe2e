#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/value/ascii.hpp>

#include <memory>
#include <string>
#include <string_view>

// Which names mean which compression. The codecs themselves come with <penstock/compress.hpp>.
namespace penstock::detail {

struct compression {
    std::string_view extension;
    std::unique_ptr<byte_reader> (*expand)(input packed) = nullptr;
    std::shared_ptr<byte_writer> (*compress)(std::shared_ptr<byte_writer> out) = nullptr;
};

inline constinit compression gzip_compression{".gz"};
inline constinit compression zstd_compression{".zst"};

/// The compression that `name` ends in, or null.
inline compression const* compression_named(std::string_view name) {
    for (compression const* each : {&gzip_compression, &zstd_compression})
        if (has_extension(name, each->extension)) return each;
    return nullptr;
}

/// The same, but throws if its codec is not in the program.
inline compression const* compression_for(std::string_view name) {
    compression const* const found = compression_named(name);
    if (found != nullptr && found->expand == nullptr)
        fail(cause::usage, "{}: for {} files include <penstock/compress.hpp> and link penstock::compress", name,
             found->extension);
    return found;
}

/// Whether `name` has this extension, before any for compression.
inline bool has_format_extension(std::string_view name, std::string_view extension) {
    if (compression const* const found = compression_named(name)) name.remove_suffix(found->extension.size());
    return has_extension(name, extension);
}

} // namespace penstock::detail
