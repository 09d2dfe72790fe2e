#pragma once

#include <penstock/engine/ledger.hpp>
#include <penstock/engine/memory_budget.hpp>
#include <penstock/engine/run.hpp>
#include <penstock/io/transaction.hpp>

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

namespace penstock::detail {

inline std::size_t usable_cores() {
    cpu_set_t cores;
    if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<std::size_t>(CPU_COUNT(&cores));
    return std::max(1U, std::thread::hardware_concurrency());
}

/// All that the streams of one run share.
struct run_context {
    std::size_t threads;
    std::size_t morsel_size;
    bool is_trial;
    std::optional<monitor> watch;
    memory_budget memory;
    transaction outputs;
    ledger books;
    /// Held while the user's code runs in input order, since streams may run side by side.
    std::mutex user_code;
    /// If a plan starts with nodes whose result the run uses twice, makes that the stream, and says how many they are.
    std::function<std::size_t(plan const&, stream&)> reuse;

    explicit run_context(run_options const& options)
        : threads(options.threads != 0 ? options.threads : usable_cores()),
          morsel_size(options.morsel_size != 0 ? std::min<std::size_t>(options.morsel_size, 1 << 28) : 128 << 10),
          is_trial(options.trial), watch(options.watch),
          memory(options.memory_limit != 0 ? options.memory_limit : usable_memory() / 2, threads),
          books(options.bad_rows, outputs, watch ? watch->options_.samples : 0, is_trial) {
        outputs.stop().follow(signals());
        if (watch) watch->begin_run([this] { return books.state(); });
    }
    run_context(run_context const&) = delete;
    run_context& operator=(run_context const&) = delete;
    ~run_context() {
        if (watch) watch->end_run();
    }

    /// Null if nobody watches.
    std::shared_ptr<run_signals> signals() const { return watch ? watch->signals_ : nullptr; }

    void check_not_interrupted() const {
        if (watch && watch->is_interrupted() && !is_committing_)
            fail(cause::interrupted, "the run was interrupted, and no output was changed");
    }

    /// Does `work`, and books its time to `stage` if anybody watches.
    template <class Work>
    void timed(std::size_t stage, Work const& work) {
        using clock = std::chrono::steady_clock;
        auto const start = watch ? clock::now() : clock::time_point();
        work();
        if (watch) books.add_time(stage, std::chrono::duration<double>(clock::now() - start).count());
    }

    std::size_t rows_per_morsel(std::size_t width) const { return detail::rows_per_morsel(morsel_size, width); }

    void commit() {
        // A reader that was interrupted may have seemed to end.
        check_not_interrupted();
        books.check_shares();
        if (is_trial) return;
        outputs.prepare();
        check_not_interrupted();
        is_committing_ = true;
        std::string undelivered = books.keep_rejects();
        outputs.store();
        outputs.deliver(std::move(undelivered));
    }

    /// Keeps any rejects of a run that has failed with the exception in flight, and throws that on.
    [[noreturn]] void abandon() {
        std::exception_ptr problem = std::current_exception();
        try {
            check_not_interrupted();
        } catch (error const&) {
            problem = std::current_exception();
        }
        try {
            std::string const undelivered = books.has_bad_rows() ? books.keep_rejects() : "";
            if (!undelivered.empty()) throw error(cause::outside, undelivered);
        } catch (std::exception const& second) {
            try {
                std::rethrow_exception(problem);
            } catch (error const& first) {
                fail(first.why(), "{}; and the rejects were not saved: {}", first.what(), second.what());
            }
        }
        std::rethrow_exception(problem);
    }

private:
    bool is_committing_ = false;
};

} // namespace penstock::detail
