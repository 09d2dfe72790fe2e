#pragma once

#include <penstock/io/process.hpp>
#include <penstock/io/scratch_file.hpp>

#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace penstock::detail {

/// One process that reads a whole document, while a thread of its own keeps what it prints on disk.
class script_job {
public:
    script_job(launch const& how, scratch_file document)
        : name_(how.name), thread_([this, how, input = std::move(document).rewound()] { run(how, input); }) {}
    script_job(script_job const&) = delete;
    script_job& operator=(script_job const&) = delete;
    ~script_job() {
        cancel();
        thread_.join();
    }

    void cancel() const { stop_.request(); }

    /// Waits a little for the process to end.
    bool is_done() {
        std::unique_lock lock(mutex_);
        return ended_.wait_for(lock, patience, [&] { return done_; });
    }

    /// Once it is done: what it has printed, or its failure.
    input output() {
        if (problem_) std::rethrow_exception(problem_);
        return {name_, std::move(output_).reader()};
    }

private:
    void run(launch const& how, descriptor const& input) {
        try {
            process child(how, input);
            buffer<char> block;
            constexpr std::size_t most = 1 << 17;
            while (std::size_t const count = child.read(block.room(most), most, [&](bool) { stop_.check(); }))
                output_.write({block.data(), count});
        } catch (...) {
            problem_ = std::current_exception();
        }
        std::scoped_lock const lock(mutex_);
        done_ = true;
        ended_.notify_all();
    }

    std::string name_;
    cancellation stop_;
    scratch_file output_;
    std::exception_ptr problem_;
    std::mutex mutex_;
    std::condition_variable ended_;
    bool done_ = false;
    std::thread thread_;
};

} // namespace penstock::detail
