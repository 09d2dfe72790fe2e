#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace penstock::detail {

/// While it lives, calls `tick` on a thread of its own each time that `period` has passed.
class ticker {
public:
    ticker(std::chrono::milliseconds period, std::function<void()> tick)
        : thread_([this, period, tick = std::move(tick)] {
              while (sleep(period)) tick();
          }) {}
    ticker(ticker const&) = delete;
    ticker& operator=(ticker const&) = delete;
    ~ticker() {
        {
            std::scoped_lock const lock(mutex_);
            has_ended_ = true;
        }
        ended_.notify_one();
        thread_.join();
    }

private:
    bool sleep(std::chrono::milliseconds period) {
        std::unique_lock lock(mutex_);
        return !ended_.wait_for(lock, period, [this] { return has_ended_; });
    }

    std::mutex mutex_;
    std::condition_variable ended_;
    bool has_ended_ = false;
    std::thread thread_;
};

} // namespace penstock::detail
