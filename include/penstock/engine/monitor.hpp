#pragma once

#include <penstock/engine/summary.hpp>
#include <penstock/io/byte_stream.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// A `relay` ends one stream and is the source of another that runs at the same time. A `junction` gives
/// rows that other streams have read.
enum class stage_role : std::uint8_t { source, stage, relay, junction, sink };

/// Where a stage stands in its run.
struct stage_state {
    stage_role role = stage_role::stage;
    std::vector<std::size_t> inputs{}; ///< The stages whose rows it takes, the main one first.
    /// Summed over threads. None before it has worked, and if it is fused with its input, whose time includes it.
    std::optional<double> seconds{};
};

/// One failure of a bad row.
struct reject_sample {
    std::size_t stage = 0;
    std::string where{}, column{}, rule{}, value{}, message{};
};

/// A run at one moment.
struct run_state {
    summary counts{};
    std::vector<stage_state> stages{}; ///< One for each of `counts.stages`.
    std::vector<reject_sample> samples{};
    /// From 0 to 1, of the files that have been named so far. None if no input is a file of known size.
    std::optional<double> share_read{};
};

struct monitor_options {
    std::size_t samples = 0; ///< How many failures of each rule to keep.
};

namespace detail {
struct run_context;
}

/// Lets other threads look at a run, and stop it. Give it to one run at a time, as `.watch`. Copies share their state.
class monitor {
public:
    explicit monitor(monitor_options options = {}) : options_(options) {}

    /// Makes the run, and any later one, roll back and throw with `cause::interrupted`, unless it has begun to
    /// commit; then only deliveries that still wait are given up. A signal handler may call it.
    void interrupt() const noexcept { signals_->interrupted = true; }
    bool is_interrupted() const noexcept { return signals_->interrupted; }

    /// The run so far, or as it ended. Any thread may ask.
    run_state now() const {
        std::scoped_lock const lock(view_->mutex);
        run_state seen = view_->look ? view_->look() : view_->ended;
        if (auto const known = static_cast<double>(signals_->bytes_known); known > 0)
            seen.share_read = std::min(1.0, static_cast<double>(signals_->bytes_read) / known);
        return seen;
    }

private:
    friend detail::run_context;

    struct view {
        std::mutex mutex;
        std::function<run_state()> look;
        run_state ended;
    };

    void begin_run(std::function<run_state()> look) const {
        std::scoped_lock const lock(view_->mutex);
        if (view_->look) detail::fail(cause::usage, "a monitor watches one run at a time");
        signals_->bytes_known = signals_->bytes_read = 0;
        view_->look = std::move(look);
    }

    void end_run() const {
        std::scoped_lock const lock(view_->mutex);
        view_->ended = std::exchange(view_->look, {})();
    }

    monitor_options options_;
    std::shared_ptr<detail::run_signals> signals_ = std::make_shared<detail::run_signals>();
    std::shared_ptr<view> view_ = std::make_shared<view>();
};

} // namespace penstock
