#pragma once

#include <penstock/engine/monitor.hpp>
#include <penstock/job/log.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace penstock {

/// Logs the run that `watch` is given to: its progress while this object lives, and its counts when that ends.
class run_log {
public:
    run_log(logger log, monitor watch, std::chrono::milliseconds period = std::chrono::seconds(10))
        : log_(std::move(log)), watch_(std::move(watch)) {
        if (!log_.wants(log_level::info)) return;
        log_.info("started");
        thread_ = std::thread([this, period] {
            std::unique_lock lock(mutex_);
            while (!ended_.wait_for(lock, period, [&] { return has_ended_; })) log_totals("so far", watch_.now());
        });
    }
    run_log(run_log const&) = delete;
    run_log& operator=(run_log const&) = delete;

    ~run_log() { // NOLINT(bugprone-exception-escape): only for want of memory
        {
            std::scoped_lock const lock(mutex_);
            has_ended_ = true;
        }
        ended_.notify_all();
        if (thread_.joinable()) thread_.join();
        run_state const state = watch_.now();
        for (std::size_t i = 0; i < state.stages.size(); ++i) log_stage(state.counts.stages[i], state.stages[i]);
        if (!state.stages.empty()) check_stage_names(state.counts);
        log_totals(std::uncaught_exceptions() > exceptions_ ? "failed" : "ended", state);
    }

private:
    void log_totals(std::string_view moment, run_state const& state) const {
        std::chrono::duration<double> const taken = std::chrono::steady_clock::now() - started_;
        log_.info("{}: {} read, {} written, {} bad in {:.1f} s{}", moment, state.counts.read, state.counts.written,
                  state.counts.bad, taken.count(),
                  !has_ended_ && state.share_read ? fmt::format(", {:.0f}% of the input", 100 * *state.share_read)
                                                  : "");
    }

    void log_stage(stage_count const& count, stage_state const& state) const {
        logger const log = log_.for_stage(std::string(detail::trimmed(count.name)));
        log.info("{} in, {} out, {} bad, {} dropped{}", count.in, count.out, count.bad, count.dropped(),
                 state.seconds ? fmt::format(" in {:.3f} s", *state.seconds) : "");
        for (rule_count const& each : count.rules)
            log.warning("{} {}: {}{}", each.count, each.is_warning ? "warned" : "failed", each.rule,
                        each.column.empty() ? "" : fmt::format(" (column {})", detail::excerpt(each.column)));
    }

    /// Stages get their names as the run starts, so a level for one that is not there cannot be refused before.
    void check_stage_names(summary const& counts) const {
        std::string names;
        for (stage_count const& each : counts.stages) detail::add_to_list(names, detail::trimmed(each.name), "; ");
        for (auto const& setting : log_.options().stages)
            if (std::ranges::none_of(counts.stages, [&](stage_count const& each) {
                    return detail::names_stage(setting.first, detail::trimmed(each.name));
                }))
                log_.error("a log level is set for {}, but the stages are: {}", detail::excerpt(setting.first), names);
    }

    logger log_;
    monitor watch_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    int exceptions_ = std::uncaught_exceptions();
    std::mutex mutex_;
    std::condition_variable ended_;
    bool has_ended_ = false;
    std::thread thread_;
};

} // namespace penstock
