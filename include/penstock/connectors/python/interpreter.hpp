#pragma once

#include <pybind11/pybind11.h>

#include <penstock/engine/monitor.hpp>

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <utility>

// A run's threads may need the GIL, to read what a Python generator makes or to free it. So whoever waits for them
// must not hold it.
namespace penstock::detail {

namespace py = ::pybind11;

/// Lets go of the GIL, if this thread has it.
class without_gil {
public:
    without_gil() {
        if (Py_IsInitialized() != 0 && PyGILState_Check() != 0) released_.emplace();
    }

private:
    std::optional<py::gil_scoped_release> released_;
};

/// Does `work` on another thread, while this one, which has the GIL, lets go of it and runs Python's signal handlers.
/// If one raises, as for Ctrl-C, the run is interrupted and that exception is thrown once it has rolled back.
inline void run_interruptibly(monitor const& watch, std::function<void()> const& work) {
    std::optional<py::error_already_set> raised;
    auto const look_for_signals = [&] {
        if (raised || PyErr_CheckSignals() == 0) return;
        raised.emplace();
        watch.interrupt();
    };
    look_for_signals();
    std::future<void> done = std::async(std::launch::async, work);
    auto const has_ended = [&] {
        without_gil const free;
        return done.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
    };
    while (!has_ended()) look_for_signals();
    if (raised) throw py::error_already_set(*raised);
    done.get();
}

} // namespace penstock::detail
