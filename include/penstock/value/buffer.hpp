#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace penstock {

/// Bytes that may be read, and at the end of a `buffer` also written, past the end of buffers, arenas and
/// so of all text in a batch. Kernels use them to work in whole words.
inline constexpr std::size_t padding = 64;

/// A growing array of plain values that does not initialise them and keeps `padding` bytes spare.
template <class T>
    requires std::is_trivially_copyable_v<T>
class buffer {
public:
    buffer() = default;
    buffer(buffer&& other) noexcept { swap(other); }
    buffer& operator=(buffer&& other) noexcept {
        swap(other);
        return *this;
    }
    ~buffer() {
        if (begin_ != nullptr) std::free(static_cast<void*>(begin_));
    }

    void swap(buffer& other) noexcept {
        std::swap(begin_, other.begin_);
        std::swap(end_, other.end_);
        std::swap(limit_, other.limit_);
    }

    T* data() const { return begin_; }
    T* begin() const { return begin_; }
    T* end() const { return end_; }
    T& operator[](std::size_t i) const { return begin_[i]; }
    T& back() const { return end_[-1]; }
    std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
    bool empty() const { return begin_ == end_; }
    void clear() { end_ = begin_; }

    /// Makes room for `count` more values and returns where they go; `end_at` then says how many came.
    [[gnu::always_inline]] T* room(std::size_t count) {
        if (static_cast<std::size_t>(limit_ - end_) <= count) [[unlikely]]
            grow(count);
        return end_;
    }
    void end_at(T* end) { end_ = end; }

    /// Adds `count` values, not initialised, and returns the first.
    [[gnu::always_inline]] T* extend(std::size_t count) {
        T* const first = room(count);
        end_ += count;
        return first;
    }

    void resize(std::size_t count) {
        if (count >= size()) room(count - size());
        end_ = begin_ + count;
    }

    [[gnu::always_inline]] void push_back(T const& value) { *extend(1) = value; }
    void append(T const* values, std::size_t count) { std::copy_n(values, count, extend(count)); }

    void append(std::string_view text)
        requires std::is_same_v<T, char>
    {
        append(text.data(), text.size());
    }

    std::string_view text() const
        requires std::is_same_v<T, char>
    {
        return {begin_, size()};
    }

private:
    [[gnu::noinline]] void grow(std::size_t more) {
        std::size_t const used = size();
        std::size_t const capacity = std::max(used + more + 1, 2 * static_cast<std::size_t>(limit_ - begin_));
        void* const grown = std::realloc(static_cast<void*>(begin_), capacity * sizeof(T) + padding);
        if (grown == nullptr) throw std::bad_alloc();
        begin_ = static_cast<T*>(grown);
        end_ = begin_ + used;
        limit_ = begin_ + capacity;
    }

    T* begin_ = nullptr;
    T* end_ = nullptr;
    T* limit_ = nullptr;
};

namespace detail {

/// Copies padded text to a place with `padding` bytes to spare, and returns its end there.
inline char* copy_padded(char* out, char const* text, std::size_t size) {
    constexpr std::size_t step = 48;
    std::memcpy(out, text, step);
    if (size > step) [[unlikely]]
        std::memcpy(out + step, text + step, size - step);
    return out + size;
}

} // namespace detail
} // namespace penstock
