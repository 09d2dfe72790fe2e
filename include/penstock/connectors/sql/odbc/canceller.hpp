#pragma once

#include <penstock/connectors/sql/odbc/handle.hpp>
#include <penstock/io/byte_stream.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace penstock::detail {

/// While it lives, cancels a statement's call if the run is interrupted. ODBC does that only from another thread.
class odbc_canceller {
public:
    odbc_canceller(SQLHSTMT statement, cancellation const& stop) {
        stop.check();
        if (!stop.is_watched()) return;
        thread_ = std::thread([this, statement, stop] {
            std::unique_lock lock(mutex_);
            while (!changed_.wait_for(lock, patience, [this] { return is_over_; })) {
                if (!stop.is_interrupted()) continue;
                quiet_pipes const guard;
                SQLCancel(statement);
            }
        });
    }
    odbc_canceller(odbc_canceller const&) = delete;
    odbc_canceller& operator=(odbc_canceller const&) = delete;
    ~odbc_canceller() {
        if (!thread_.joinable()) return;
        {
            std::scoped_lock const lock(mutex_);
            is_over_ = true;
        }
        changed_.notify_one();
        thread_.join();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_over_ = false;
    std::thread thread_;
};

} // namespace penstock::detail
