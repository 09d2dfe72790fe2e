#pragma once

#include <penstock/io/process.hpp>
#include <penstock/value/buffer.hpp>

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

namespace penstock::detail {

/// A running program that is sent bytes and read line by line. A thread of its own does the writing, so sending never
/// waits and the two sides cannot block each other. One thread may send while another reads.
class line_exchange {
public:
    static constexpr std::size_t longest_line = std::size_t{64} << 20;

    explicit line_exchange(launch const& how) : name_(how.name) {
        pipe_ends ends(name_);
        ends.widen();
        input_ = std::make_unique<child_input>(std::move(ends.writing), name_);
        child_ = std::make_unique<process>(how, ends.reading);
        writer_ = std::thread([this] { write_queue(); });
    }
    line_exchange(line_exchange const&) = delete;
    line_exchange& operator=(line_exchange const&) = delete;

    /// The process goes first, so that it never takes a part of its input for the whole.
    ~line_exchange() {
        child_.reset();
        unwanted_.request();
        end_input();
        writer_.join();
    }

    void send(buffer<char> bytes) {
        std::scoped_lock const lock(mutex_);
        queue_.push_back(std::move(bytes));
        changed_.notify_one();
    }

    /// Closes the program's input after all that has been sent.
    void end_input() {
        std::scoped_lock const lock(mutex_);
        has_ended_ = true;
        changed_.notify_one();
    }

    /// The next line, padded and good until the next call. None once the program has exited with status 0.
    std::optional<std::string_view> next_line(process::watcher const& watch) {
        for (std::size_t searched = next_;;) {
            std::size_t const end = std::min(received_.text().find('\n', searched), received_.size());
            if (end - next_ > longest_line) fail(cause::outside, "{}: it printed a line of more than 64 MiB", name_);
            if (end < received_.size() || (has_exited_ && next_ < end)) {
                std::string_view const line = received_.text().substr(next_, end - next_);
                next_ = std::min(end + 1, received_.size());
                return line;
            }
            if (has_exited_) return std::nullopt;
            if (next_ != 0) received_.end_at(std::copy(received_.begin() + next_, received_.end(), received_.begin()));
            next_ = 0;
            searched = received_.size();
            receive(watch);
        }
    }

private:
    void receive(process::watcher const& watch) {
        constexpr std::size_t most = 1 << 17;
        char* const end = received_.room(most);
        std::size_t const count = child_->read(end, most, [&](bool idle) {
            watch(idle);
            std::scoped_lock const lock(mutex_);
            if (problem_) std::rethrow_exception(problem_);
        });
        received_.end_at(end + count);
        // Parsers look at the byte after a line, also after a last one without a line end.
        *received_.end() = '\n';
        has_exited_ = count == 0;
    }

    void write_queue() {
        try {
            while (std::optional<buffer<char>> const bytes = next_to_write()) input_->write(bytes->text(), unwanted_);
            input_.reset();
        } catch (...) {
            std::scoped_lock const lock(mutex_);
            problem_ = std::current_exception();
        }
    }

    std::optional<buffer<char>> next_to_write() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return has_ended_ || !queue_.empty(); });
        if (queue_.empty()) return std::nullopt;
        std::optional<buffer<char>> first = std::move(queue_.front());
        queue_.pop_front();
        return first;
    }

    std::string name_;
    std::unique_ptr<child_input> input_;
    std::unique_ptr<process> child_;
    cancellation unwanted_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<buffer<char>> queue_;
    bool has_ended_ = false;
    std::exception_ptr problem_;
    buffer<char> received_;
    std::size_t next_ = 0;
    bool has_exited_ = false;
    std::thread writer_;
};

} // namespace penstock::detail
