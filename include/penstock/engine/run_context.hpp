#pragma once

#include <penstock/engine/ledger.hpp>
#include <penstock/engine/memory_budget.hpp>
#include <penstock/engine/policy.hpp>
#include <penstock/io/transaction.hpp>

#include <sched.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace penstock {

/// How to run a pipeline. Only `bad_rows` can change the result.
struct run_options {
    bad_row_policy bad_rows{};
    /// Bytes that stages may hold before they use temporary files; 0 for half of what the machine or container allows.
    std::size_t memory_limit = 0;
    std::size_t morsel_size = 0; ///< Bytes of input that a thread takes at a time; 0 for the default.
    std::size_t threads = 0;     ///< 0 for all the cores that the process may use.
};

namespace detail {

inline std::size_t usable_cores() {
    cpu_set_t cores;
    if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<std::size_t>(CPU_COUNT(&cores));
    return std::max(1U, std::thread::hardware_concurrency());
}

class plan;
struct stream;

/// All that the streams of one run share.
struct run_context {
    std::size_t threads;
    std::size_t morsel_size;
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
          memory(options.memory_limit != 0 ? options.memory_limit : usable_memory() / 2, threads),
          books(options.bad_rows, outputs) {}

    /// How many rows of `width` cells make a morsel, for a source that has no bytes to count.
    std::size_t rows_per_morsel(std::size_t width) const {
        return std::max<std::size_t>(1, morsel_size / (sizeof(cell) * (width + 1)));
    }

    void commit() {
        books.check_shares();
        outputs.prepare();
        std::string undelivered = books.keep_rejects();
        outputs.store();
        outputs.deliver(std::move(undelivered));
    }

    /// Keeps any rejects of a run that has failed with the exception in flight, and throws that on.
    [[noreturn]] void abandon() {
        std::exception_ptr const problem = std::current_exception();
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
};

} // namespace detail
} // namespace penstock
