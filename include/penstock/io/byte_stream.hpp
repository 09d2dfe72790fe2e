#pragma once

#include <penstock/value/buffer.hpp>
#include <penstock/value/error.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

namespace detail {

/// The default limit on one line or record.
inline constexpr std::size_t default_record_limit = std::size_t{64} << 20;

/// How long a wait lasts before it looks at whether it is still wanted.
inline constexpr std::chrono::milliseconds patience{50};

/// What a run's readers share with whoever watches it.
struct run_signals {
    std::atomic<bool> interrupted = false;
    std::atomic<std::uint64_t> bytes_known = 0;
    std::atomic<std::uint64_t> bytes_read = 0;
    /// Hears each path or pattern before it is read, on any thread.
    std::function<void(std::string const&)> on_path;
};

} // namespace detail

/// Tells a reader that waits for input that the run no longer wants it, and hears how far it has got. Copies share
/// their state.
class cancellation {
public:
    void request() const { flags_->requested = true; }
    bool requested() const { return flags_->requested || is_interrupted(); }
    bool is_interrupted() const { return flags_->run && flags_->run->interrupted; }

    /// Ties it to a watched run, before any other thread has it.
    void follow(std::shared_ptr<detail::run_signals> run) const { flags_->run = std::move(run); }
    void follow(cancellation const& other) const { follow(other.flags_->run); }

    /// Whether anybody asks how much of the input there is, and how much has been read.
    bool is_watched() const { return flags_->run != nullptr; }
    void expect_bytes(std::uint64_t count) const {
        if (is_watched()) flags_->run->bytes_known += count;
    }
    void count_bytes(std::uint64_t count) const {
        if (is_watched()) flags_->run->bytes_read += count;
    }

    void announce_path(std::string const& path) const {
        if (is_watched() && flags_->run->on_path) flags_->run->on_path(path);
    }

    /// Says that reads may wait long for input, as from a pipe, so that work which is ready does not queue behind them.
    void expect_waits() const { flags_->may_wait = true; }
    bool may_wait() const { return flags_->may_wait; }

    /// Says that reads work on much state, such as a codec's window, which is best left in one core's cache.
    void expect_state() const { flags_->has_state = true; }
    bool has_state() const { return flags_->has_state; }

    /// Throws once it is requested. Nobody sees that error.
    void check() const {
        if (requested()) detail::fail(cause::outside, "the run was stopped");
    }

private:
    struct flags {
        std::atomic<bool> requested = false;
        std::atomic<bool> may_wait = false;
        std::atomic<bool> has_state = false;
        std::shared_ptr<detail::run_signals> run;
    };
    std::shared_ptr<flags> flags_ = std::make_shared<flags>();
};

/// Bytes to read: always in sequence, and where the size is known also by position.
class byte_reader {
public:
    virtual ~byte_reader() = default;

    /// Reads at least one byte, or none at the end. One thread at a time.
    virtual std::size_t read(char* into, std::size_t most) = 0;

    virtual std::optional<std::uint64_t> size() const { return std::nullopt; }
    /// Reads exactly `count` bytes that lie within `size()`. Any number of threads at once.
    virtual void read_at(char* /*into*/, std::size_t /*count*/, std::uint64_t /*offset*/) const {
        detail::fail(cause::usage, "a stream cannot be read by position");
    }
    /// Throws if the bytes have changed since they were opened. Call it after the last `read_at`.
    virtual void check_unchanged() const {}

    /// Appends the result of one `read`, and returns its size.
    std::size_t read_into(buffer<char>& bytes, std::size_t most) {
        char* const end = bytes.room(most);
        std::size_t const count = read(end, most);
        bytes.end_at(end + count);
        return count;
    }
};

/// A place for bytes to go, in order, from one thread at a time.
class byte_writer {
public:
    virtual ~byte_writer() = default;
    virtual void write(std::string_view bytes) = 0;
    /// Called once, after the last `write`.
    virtual void finish() {}
};

/// One opened file, response or block of memory.
struct input {
    /// Shown in messages and rejects, so it never holds a secret. Its extension picks the compression.
    std::string name;
    std::unique_ptr<byte_reader> bytes;
};

namespace detail {

/// A reader whose bytes can be read by position.
class sized_reader : public byte_reader {
public:
    explicit sized_reader(std::uint64_t size) : size_(size) {}

    std::optional<std::uint64_t> size() const final { return size_; }

    std::size_t read(char* into, std::size_t most) final {
        std::size_t const count = std::min<std::uint64_t>(most, size_ - next_);
        if (count == 0) check_unchanged();
        else read_at(into, count, next_);
        next_ += count;
        return count;
    }

private:
    std::uint64_t size_;
    std::uint64_t next_ = 0;
};

class memory_reader final : public sized_reader {
public:
    explicit memory_reader(std::shared_ptr<std::string const> bytes)
        : sized_reader(bytes->size()), bytes_(std::move(bytes)) {}

    void read_at(char* into, std::size_t count, std::uint64_t offset) const override {
        bytes_->copy(into, count, offset);
    }

private:
    std::shared_ptr<std::string const> bytes_;
};

} // namespace detail
} // namespace penstock
