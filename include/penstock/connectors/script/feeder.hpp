#pragma once

#include <penstock/engine/scheduler.hpp>
#include <penstock/io/process.hpp>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace penstock::detail {

/// Runs the stream before a script on a thread of its own, while the stream after it reads the script's output.
class feeder {
public:
    feeder(stream flow, run_context& run, cancellation stop)
        : flow_(std::move(flow)), run_(run), stop_(std::move(stop)) {
        // Also when no row gets as far as the script.
        flow_.add_step(step_mode::parallel, [this](morsel&) { stop_.check(); });
    }
    feeder(feeder const&) = delete;
    feeder& operator=(feeder const&) = delete;
    ~feeder() { shut_down(); }

    /// `ended` is called on the feeder's thread, for whatever reason it has ended.
    void start(std::function<void()> ended) {
        thread_ = std::thread([this, ended = std::move(ended)] {
            run();
            ended();
        });
    }

    void shut_down() {
        stop_.request();
        flow_.stop.request();
        if (thread_.joinable()) thread_.join();
    }

    /// Throws the stream's failure, though not for a second while the script still prints rows from before it.
    void check(bool script_is_idle) {
        std::scoped_lock const lock(mutex_);
        if (problem_ && (script_is_idle || clock::now() - ended_at_ > std::chrono::seconds(1)))
            std::rethrow_exception(problem_);
    }

    /// Waits for the stream to end, and throws its failure.
    void finish(cancellation const& stop) {
        std::unique_lock lock(mutex_);
        while (!changed_.wait_for(lock, patience, [&] { return ended_; })) stop.check();
        if (problem_) std::rethrow_exception(problem_);
    }

    /// After `shut_down`: throws if rejects from after the script could not be written.
    void check_rejects() const {
        if (lost_rejects_) std::rethrow_exception(lost_rejects_);
    }

private:
    using clock = std::chrono::steady_clock;

    void run() {
        std::exception_ptr problem;
        try {
            scheduler(flow_, run_, false).next();
        } catch (...) {
            problem = std::current_exception();
        }
        try {
            run_.books.release_rejects(flow_.last_stage);
        } catch (...) {
            lost_rejects_ = std::current_exception();
        }
        std::scoped_lock const lock(mutex_);
        problem_ = problem ? std::move(problem) : lost_rejects_;
        ended_ = true;
        ended_at_ = clock::now();
        changed_.notify_all();
    }

    stream flow_;
    run_context& run_;
    cancellation stop_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool ended_ = false;
    clock::time_point ended_at_;
    std::exception_ptr problem_;
    std::exception_ptr lost_rejects_;
    std::thread thread_;
};

} // namespace penstock::detail
