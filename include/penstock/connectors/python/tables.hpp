#pragma once

#include <penstock/connectors/python/interpreter.hpp>
#include <penstock/formats/arrow/reader.hpp>
#include <penstock/formats/arrow/run.hpp>
#include <penstock/formats/arrow/table.hpp>

#include <cerrno>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

// Arrow's PyCapsule interface, by which pandas, Polars, DuckDB and pyarrow pass tables.
namespace penstock::detail {

inline constexpr char const* stream_capsule = "arrow_array_stream";

/// Takes the rows out of what `__arrow_c_stream__` has returned.
inline arrow_stream stream_of(py::handle capsule) {
    void* const found = PyCapsule_GetPointer(capsule.ptr(), stream_capsule);
    if (found == nullptr) throw py::error_already_set();
    return arrow_stream(static_cast<ArrowArrayStream*>(found));
}

inline py::capsule capsule_of(arrow_stream rows) {
    auto held = std::make_unique<ArrowArrayStream>();
    py::capsule made(held.get(), stream_capsule, [](void* raw) {
        std::unique_ptr<ArrowArrayStream> const owned(static_cast<ArrowArrayStream*>(raw));
        arrow_stream const released(owned.get());
    });
    rows.move_to(held.release());
    return made;
}

/// A run that goes on as its batches are asked for. Since DuckDB takes one stream for the columns and another for
/// the rows, there may be any number; the first that asks for rows gets them all.
class shared_run {
public:
    /// `kept` is what the run points to. The caller has the GIL.
    static std::shared_ptr<shared_run> make(arrow_run run, monitor watch,
                                            std::vector<std::shared_ptr<void const>> kept) {
        std::shared_ptr<shared_run> made(new shared_run(std::move(run), std::move(watch), std::move(kept)),
                                         [](shared_run* ended) {
                                             without_gil const free;
                                             delete ended;
                                         });
        std::erase_if(all(), [](auto const& each) { return each.expired(); });
        all().push_back(made);
        return made;
    }

    /// For Python's exit, after which a thread that reads ahead in a generator would abort the process.
    static void stop_all() {
        auto const runs = std::exchange(all(), {});
        without_gil const free;
        for (auto const& each : runs) {
            auto const shared = each.lock();
            if (!shared) continue;
            shared->watch_.interrupt();
            std::scoped_lock const lock(shared->mutex_);
            shared->rows_ = {};
        }
    }

    arrow_run const& run() const { return run_; }

    static arrow_stream stream(std::shared_ptr<shared_run> shared) {
        arrow_stream made;
        made.get()->private_data = new reading{std::move(shared)};
        made.get()->get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
            out->release = nullptr;
            return unless_failed(of(self).call(false, [out](auto* rows) { return rows->get_schema(rows, out); }), out);
        };
        made.get()->get_next = [](ArrowArrayStream* self, ArrowArray* out) {
            out->release = nullptr;
            return unless_failed(of(self).call(true, [out](auto* rows) { return rows->get_next(rows, out); }), out);
        };
        made.get()->get_last_error = [](ArrowArrayStream* self) { return of(self).problem.c_str(); };
        made.get()->release = [](ArrowArrayStream* self) {
            delete &of(self);
            self->release = nullptr;
        };
        return made;
    }

private:
    shared_run(arrow_run run, monitor watch, std::vector<std::shared_ptr<void const>> kept)
        : kept_(std::move(kept)), watch_(std::move(watch)), run_(std::move(run)), rows_(run_.stream()) {}

    static std::vector<std::weak_ptr<shared_run>>& all() {
        static std::vector<std::weak_ptr<shared_run>> runs;
        return runs;
    }

    /// A call that is interrupted may still have made its result, which the consumer will not release.
    template <class Made>
    static int unless_failed(int code, Made* made) {
        if (code != 0 && made->release != nullptr) made->release(made);
        return code;
    }

    using request = std::function<int(ArrowArrayStream*)>;

    struct reading {
        std::shared_ptr<shared_run> shared;
        bool has_rows = false;
        std::string problem{};

        int forward(bool wants_rows, request const& ask) {
            std::scoped_lock const lock(shared->mutex_);
            if (!shared->rows_) fail(cause::interrupted, "the run was stopped, since Python is ending");
            if (wants_rows && !has_rows && std::exchange(shared->is_taken_, true))
                fail(cause::usage, "a stream can be read once; call the fragment itself for a table");
            has_rows = has_rows || wants_rows;
            ArrowArrayStream* const rows = shared->rows_.get();
            int const code = ask(rows);
            if (code != 0) problem = rows->get_last_error(rows);
            return code;
        }

        int call(bool wants_rows, request const& ask) noexcept try {
            // Signals are handled by Python's main thread, so one that Python does not know leaves it alone.
            if (PyGILState_GetThisThreadState() == nullptr) return forward(wants_rows, ask);
            py::gil_scoped_acquire const gil;
            try {
                int code = 0;
                run_interruptibly(shared->watch_, [&] { code = forward(wants_rows, ask); });
                return code;
            } catch (py::error_already_set const& raised) {
                // No exception passes through the consumer, so Python is told of Ctrl-C again.
                problem = fmt::format("the run was interrupted: {}", raised.what());
                if (raised.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
                return EINTR;
            }
        } catch (std::exception const& failure) {
            problem = failure.what();
            return EINVAL;
        }
    };

    static reading& of(ArrowArrayStream* self) { return *static_cast<reading*>(self->private_data); }

    std::vector<std::shared_ptr<void const>> kept_;
    monitor watch_;
    arrow_run run_;
    arrow_stream rows_;
    std::mutex mutex_;
    bool is_taken_ = false;
};

} // namespace penstock::detail
