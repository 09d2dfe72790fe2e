#pragma once

#include <penstock/engine/batch.hpp>
#include <penstock/io/scratch_file.hpp>
#include <penstock/value/packing.hpp>

#include <memory>
#include <span>
#include <utility>

namespace penstock::detail {

/// Rows that wait on disk for their turn at a database.
class row_spool {
public:
    void add(batch const& rows) {
        if (!file_) file_ = std::make_unique<scratch_file>();
        bytes_.resize(sizeof(std::size_t));
        for (cell const& each : rows.cells) pack(bytes_, each);
        store_word(bytes_.data(), bytes_.size() - sizeof(std::size_t));
        file_->write(bytes_.text());
        size_ += bytes_.size();
    }

    /// Fills `rows` with each batch in turn, and calls `take`. After this, no more can be added.
    template <class Take>
    void replay(batch& rows, std::size_t width, arena& memory, Take take) {
        if (file_) written_ = std::move(*std::exchange(file_, nullptr)).reader();
        for (std::uint64_t at = 0; at < size_; memory.clear()) {
            read(at, sizeof(std::size_t));
            read(at, load_word<std::size_t>(bytes_.data()));
            rows.reset(width);
            for (char const* next = bytes_.begin(); next != bytes_.end();)
                for (cell& each : std::span(rows.add(), width)) next = unpack(next, each, memory);
            take();
        }
    }

private:
    void read(std::uint64_t& at, std::size_t size) {
        bytes_.resize(size);
        written_->read_at(bytes_.data(), size, std::exchange(at, at + size));
    }

    std::unique_ptr<scratch_file> file_;
    std::unique_ptr<byte_reader> written_;
    std::uint64_t size_ = 0;
    buffer<char> bytes_;
};

} // namespace penstock::detail
