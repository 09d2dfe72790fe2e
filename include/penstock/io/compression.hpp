#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/value/ascii.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

// Which names mean which compression. The codecs themselves come with <penstock/compress.hpp>.
namespace penstock {

/// When a compressed input is refused: once it is past both of these.
struct expansion_limits {
    std::uint64_t max_ratio = 500;                         ///< Of expanded bytes to packed ones, so far.
    std::uint64_t unchecked_size = std::uint64_t{1} << 30; ///< In expanded bytes.
};

} // namespace penstock

namespace penstock::detail {

struct compression {
    std::string_view extension;
    std::unique_ptr<byte_reader> (*expand)(input packed) = nullptr;
    std::shared_ptr<byte_writer> (*compress)(std::shared_ptr<byte_writer> out, std::size_t threads) = nullptr;
};

inline constinit compression gzip_compression{".gz"};
inline constinit compression zstd_compression{".zst"};

/// The expanded bytes of an input, within limits.
class limited_expansion final : public byte_reader {
public:
    limited_expansion(compression const& codec, input packed, expansion_limits limits)
        : name_(packed.name), limits_(limits),
          expanded_(codec.expand({name_, std::make_unique<counter>(std::move(packed.bytes), packed_size_)})) {}

    std::size_t read(char* into, std::size_t most) override {
        std::size_t const count = expanded_->read(into, most);
        size_ += count;
        if (size_ > limits_.unchecked_size && size_ / packed_size_ > limits_.max_ratio)
            fail(cause::data,
                 "{}: it expands to more than {} times its size; if that is right, read it as "
                 "ps::place(it, {{.max_ratio = ...}})",
                 name_, limits_.max_ratio);
        return count;
    }

private:
    struct counter final : byte_reader {
        std::unique_ptr<byte_reader> source;
        std::uint64_t* total;

        counter(std::unique_ptr<byte_reader> from, std::uint64_t& into) : source(std::move(from)), total(&into) {}
        std::size_t read(char* into, std::size_t most) override {
            std::size_t const count = source->read(into, most);
            *total += count;
            return count;
        }
    };

    std::string name_;
    expansion_limits limits_;
    std::uint64_t packed_size_ = 0;
    std::uint64_t size_ = 0;
    std::unique_ptr<byte_reader> expanded_;
};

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
