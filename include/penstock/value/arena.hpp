#pragma once

#include <penstock/value/buffer.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

/// Huge pages spare most page faults. But a virtual machine may have given its free ones back to its host, and to
/// fetch hundreds of megabytes again takes longer than those faults would.
enum class pages : bool { huge, ordinary };

/// One allocation, aligned to a cache line. `size_of_pages` applies if it is large.
class memory_block {
public:
    static constexpr std::size_t huge_page = std::size_t{2} << 20;

    memory_block() = default;
    explicit memory_block(std::size_t size, pages size_of_pages = pages::huge)
        : data_(size >= huge_page ? map(size, size_of_pages)
                                  : static_cast<char*>(std::aligned_alloc(64, rounded(size, 64))),
                release{size}) {
        if (!data_) throw std::bad_alloc();
    }

    char* data() const { return data_.get(); }
    std::size_t size() const { return data_.get_deleter().size; }

private:
    static constexpr std::size_t rounded(std::size_t size, std::size_t unit) { return (size + unit - 1) & ~(unit - 1); }

    // Large blocks stay out of the heap, which would keep their pages and outgrow the memory limit.
    static char* map(std::size_t size, pages size_of_pages) {
        size = rounded(size, huge_page);
        void* const mapped =
            ::mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) return nullptr;
        std::size_t const before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
        char* const data = static_cast<char*>(mapped) + before;
        if (before != 0) ::munmap(mapped, before);
        ::munmap(data + size, huge_page - before);
        if (size_of_pages == pages::huge) ::madvise(data, size, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
        if (size_of_pages == pages::ordinary && size == huge_page) ::madvise(data, size, MADV_POPULATE_WRITE);
#endif
        return data;
    }

    struct release {
        std::size_t size;

        void operator()(char* data) const {
            if (size >= huge_page) ::munmap(data, rounded(size, huge_page));
            else std::free(data);
        }
    };
    std::unique_ptr<char, release> data_{nullptr, release{0}};
};

alignas(64) inline constexpr char no_text[padding] = {};

} // namespace detail

/// Memory that is handed out piece by piece and taken back all at once. Every piece is padded.
class arena {
public:
    arena() = default;
    explicit arena(detail::pages size_of_pages) : pages_(size_of_pages) {}

    /// Room for `count` values that need no destructor.
    template <class T = char>
    T* allocate(std::size_t count) {
        static_assert(alignof(T) <= 64);
        std::size_t const size = count * sizeof(T);
        std::size_t at = (used_ + alignof(T) - 1) & ~(alignof(T) - 1);
        if (at + size >= capacity_) [[unlikely]] {
            next_block(size);
            at = 0;
        }
        used_ = at + size;
        return reinterpret_cast<T*>(current_ + at);
    }

    /// Padded text that lasts as long as the arena's contents: `text` itself if it is trusted, else a copy.
    [[gnu::always_inline]] std::string_view keep(std::string_view text) {
        if (reinterpret_cast<std::uintptr_t>(text.data()) - trusted_begin_ < trusted_size_) [[likely]]
            return text;
        return copy(text);
    }

    std::string_view copy(std::string_view text) {
        if (text.empty()) return detail::no_text;
        char* const kept = allocate(text.size());
        std::memcpy(kept, text.data(), text.size());
        return {kept, text.size()};
    }

    /// Keeps any object alive until `clear`.
    void hold(std::shared_ptr<void const> object) { objects_.push_back(std::move(object)); }

    /// Promises that `text` is padded and outlives the arena's contents, so that `keep` need not copy from it.
    void trust(std::string_view text) {
        trusted_begin_ = reinterpret_cast<std::uintptr_t>(text.data());
        trusted_size_ = text.size();
    }

    /// Takes everything back, and keeps the memory for reuse.
    void clear() {
        objects_.clear();
        next_ = used_ = capacity_ = trusted_size_ = 0;
    }

private:
    [[gnu::noinline]] void next_block(std::size_t size) {
        if (next_ == blocks_.size()) blocks_.emplace_back();
        detail::memory_block& block = blocks_[next_];
        if (block.size() <= size + padding) {
            std::size_t const usual =
                std::min(std::size_t{4096} << std::min<std::size_t>(next_, 16), detail::memory_block::huge_page);
            block = detail::memory_block(std::max(usual, size + 2 * padding), pages_);
        }
        ++next_;
        current_ = block.data();
        capacity_ = block.size() - padding;
    }

    char* current_ = nullptr;
    std::size_t used_ = 0;
    std::size_t capacity_ = 0;
    std::uintptr_t trusted_begin_ = 0;
    std::size_t trusted_size_ = 0;
    std::size_t next_ = 0;
    detail::pages pages_ = detail::pages::huge;
    std::vector<detail::memory_block> blocks_;
    std::vector<std::shared_ptr<void const>> objects_;
};

} // namespace penstock
