#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/scratch_file.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// Bytes that wait to be sent or read: the newest in memory, the rest in a temporary file without a name.
class spool final : public byte_writer {
public:
    std::uint64_t size() const { return filed_ + tail_.size(); }

    void write(std::string_view bytes) override {
        tail_ += bytes;
        if (tail_.size() < memory_limit) return;
        if (!file_) file_ = std::make_unique<scratch_file>();
        file_->write(tail_);
        filed_ += tail_.size();
        tail_.clear();
    }

    /// Reads `count` bytes that lie within `size()`. Any number of threads at once.
    void read_at(char* into, std::size_t count, std::uint64_t offset) const {
        std::size_t const from_file = offset < filed_ ? std::min<std::uint64_t>(count, filed_ - offset) : 0;
        if (from_file > 0) file_->read_at(offset, into, from_file);
        if (count > from_file) tail_.copy(into + from_file, count - from_file, offset + from_file - filed_);
    }

    std::string text() const {
        std::string all(size(), '\0');
        read_at(all.data(), all.size(), 0);
        return all;
    }

private:
    static constexpr std::size_t memory_limit = std::size_t{1} << 20;

    std::unique_ptr<scratch_file> file_;
    std::uint64_t filed_ = 0;
    std::string tail_;
};

/// A stretch of a spool.
struct spooled_bytes {
    std::shared_ptr<spool const> whole{};
    std::uint64_t begin = 0;
    std::uint64_t size = 0;

    static spooled_bytes all_of(std::shared_ptr<spool const> const& bytes) { return {bytes, 0, bytes->size()}; }
    static spooled_bytes copy_of(std::string_view text) {
        auto const bytes = std::make_shared<spool>();
        bytes->write(text);
        return all_of(bytes);
    }
};

class spool_reader final : public sized_reader {
public:
    explicit spool_reader(spooled_bytes bytes) : sized_reader(bytes.size), bytes_(std::move(bytes)) {}

    void read_at(char* into, std::size_t count, std::uint64_t offset) const override {
        bytes_.whole->read_at(into, count, bytes_.begin + offset);
    }

private:
    spooled_bytes bytes_;
};

} // namespace penstock::detail
