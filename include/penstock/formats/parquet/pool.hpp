#pragma once

#include <arrow/memory_pool.h>
#include <arrow/status.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

namespace penstock::detail {

/// Memory for Apache Arrow, which asks for the same large blocks for every page and batch. The heap would hand them
/// back to the kernel in between, and copy them to shrink them; Arrow's own pool keeps tens of megabytes for each
/// thread. Any thread may use it, and it must outlive its blocks.
class parquet_pool final : public ::arrow::MemoryPool {
public:
    parquet_pool() = default;
    parquet_pool(parquet_pool const&) = delete;
    parquet_pool& operator=(parquet_pool const&) = delete;
    ~parquet_pool() override {
        for (header* spare : spares_)
            while (spare != nullptr) std::free(std::exchange(spare, spare->next));
    }

    ::arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
        if (size < 0 || std::cmp_greater(alignment, alignof(header)))
            return ::arrow::Status::Invalid("an allocation has a wrong size");
        header* const block = take(static_cast<std::size_t>(size));
        if (block == nullptr) return ::arrow::Status::OutOfMemory("there is no memory for ", size, " bytes");
        *out = reinterpret_cast<std::uint8_t*>(block + 1);
        return ::arrow::Status::OK();
    }

    ::arrow::Status Reallocate(std::int64_t old_size, std::int64_t size, std::int64_t alignment,
                               std::uint8_t** at) override {
        if (size >= 0 && std::cmp_less_equal(size, header_of(*at)->room)) return ::arrow::Status::OK();
        std::uint8_t* const old = *at;
        ARROW_RETURN_NOT_OK(Allocate(size, alignment, at));
        std::memcpy(*at, old, static_cast<std::size_t>(old_size));
        Free(old, old_size, alignment);
        return ::arrow::Status::OK();
    }

    void Free(std::uint8_t* data, std::int64_t, std::int64_t) override {
        header* const block = header_of(data);
        if (!is_pooled(block->room)) return std::free(block);
        std::scoped_lock const lock(mutex_);
        if (spare_bytes_ + block->room > most_spare) return std::free(block);
        spare_bytes_ += block->room;
        block->next = std::exchange(spares_[std::bit_width(block->room)], block);
    }

    // Nothing asks for statistics.
    std::int64_t bytes_allocated() const override { return 0; }
    std::int64_t total_bytes_allocated() const override { return 0; }
    std::int64_t num_allocations() const override { return 0; }
    std::string backend_name() const override { return "penstock"; }

private:
    struct alignas(64) header {
        std::size_t room;
        header* next;
    };

    static constexpr std::size_t most_spare = 32 << 20;

    static bool is_pooled(std::size_t size) { return size > (16 << 10) && size <= (8 << 20); }
    static header* header_of(std::uint8_t* data) { return reinterpret_cast<header*>(data) - 1; }

    header* take(std::size_t size) {
        std::size_t const room = is_pooled(size) ? std::bit_ceil(size) : (size + 63) & ~std::size_t{63};
        if (is_pooled(room)) {
            std::scoped_lock const lock(mutex_);
            if (header*& spare = spares_[std::bit_width(room)]; spare != nullptr) {
                spare_bytes_ -= room;
                return std::exchange(spare, spare->next);
            }
        }
        auto* const made = static_cast<header*>(std::aligned_alloc(alignof(header), sizeof(header) + room));
        if (made != nullptr) made->room = room;
        return made;
    }

    std::mutex mutex_;
    std::array<header*, 32> spares_{}; ///< For each power of two, the block that was freed last.
    std::size_t spare_bytes_ = 0;
};

} // namespace penstock::detail
