#pragma once

#include <penstock/engine/monitor.hpp>
#include <penstock/job/log.hpp>
#include <penstock/job/ticker.hpp>

#include <algorithm>
#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace penstock {
namespace detail {

/// Says which of the levels in `options` is set for a stage that the run lacks; empty if none is.
inline std::string level_without_stage(log_options const& options, summary const& counts) {
    for (auto const& setting : options.stages) {
        auto const is_meant = [&](stage_count const& each) { return names_stage(setting.first, trimmed(each.name)); };
        if (std::ranges::any_of(counts.stages, is_meant)) continue;
        std::string names;
        for (stage_count const& each : counts.stages) add_to_list(names, trimmed(each.name), "; ");
        return fmt::format("a log level is set for {}, but the stages are: {}", excerpt(setting.first), names);
    }
    return {};
}

} // namespace detail

/// Logs the run that `watch` is given to: its progress while this object lives, and its counts when that ends.
class run_log {
public:
    run_log(logger log, monitor watch, std::chrono::milliseconds period = std::chrono::seconds(10))
        : log_(std::move(log)), watch_(std::move(watch)) {
        if (!log_.wants(log_level::info)) return;
        log_.info("started");
        ticker_.emplace(period, [this] {
            run_state const state = watch_.now();
            log_totals("so far", state.counts,
                       state.share_read ? fmt::format(", {:.0f}% of the input", 100 * *state.share_read) : "");
        });
    }
    run_log(run_log const&) = delete;
    run_log& operator=(run_log const&) = delete;

    ~run_log() { // NOLINT(bugprone-exception-escape): only for want of memory
        ticker_.reset();
        run_state const state = watch_.now();
        for (std::size_t i = 0; i < state.stages.size(); ++i) log_stage(state.counts.stages[i], state.stages[i]);
        bool const has_failed = std::uncaught_exceptions() > exceptions_;
        if (std::string const stray = detail::level_without_stage(log_.options(), state.counts);
            !stray.empty() && !has_failed && !state.stages.empty())
            log_.error("{}", stray);
        log_totals(has_failed ? "failed" : "ended", state.counts, {});
    }

private:
    void log_totals(std::string_view moment, summary const& counts, std::string_view more) const {
        std::chrono::duration<double> const taken = std::chrono::steady_clock::now() - started_;
        log_.info("{}: {} read, {} written, {} bad in {:.1f} s{}", moment, counts.read, counts.written, counts.bad,
                  taken.count(), more);
    }

    void log_stage(stage_count const& count, stage_state const& state) const {
        logger const log = log_.for_stage(std::string(detail::trimmed(count.name)));
        log.info("{} in, {} out, {} bad, {} dropped{}", count.in, count.out, count.bad, count.dropped(),
                 state.seconds ? fmt::format(" in {:.3f} s", *state.seconds) : "");
        for (rule_count const& each : count.rules)
            log.warning("{} {}: {}{}", each.count, each.is_warning ? "warned" : "failed", each.rule,
                        each.column.empty() ? "" : fmt::format(" (column {})", detail::excerpt(each.column)));
    }

    logger log_;
    monitor watch_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    int exceptions_ = std::uncaught_exceptions();
    std::optional<detail::ticker> ticker_;
};

} // namespace penstock
