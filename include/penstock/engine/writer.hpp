#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/io/place.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <string>

namespace penstock {

/// A sink during one run. Rows come as flat cells, with run-time columns spread out among the others.
class writer {
public:
    virtual ~writer() = default;
    /// Called once, before any rows, also if there are none. `columns` outlives the writer's last call.
    virtual void begin(schema const& columns) = 0;
    /// Works on a morsel's rows, on any number of threads at once. Results go in `morsel::local`.
    virtual void encode(morsel& /*piece*/) {}
    /// Takes each encoded morsel, one at a time, in input order.
    virtual void append(morsel& piece) = 0;
    /// Called after the last morsel, unless the run has failed. Committing is the transaction's job.
    virtual void finish() {}
};

/// A description of where rows go. `open` is called for each run, before anything is read.
template <class T>
concept sink = requires(T const& description, write_context const& run) {
    { description.describe() } -> std::convertible_to<std::string>;
    { description.open(run) } -> std::convertible_to<std::unique_ptr<writer>>;
};

/// Any sink.
class any_sink {
public:
    template <class Sink>
        requires(!std::same_as<Sink, any_sink>) && sink<Sink>
    any_sink(Sink description)
        : text_(description.describe()),
          open_([description = std::move(description)](write_context const& run) -> std::unique_ptr<writer> {
              return description.open(run);
          }) {}

    std::string describe() const { return text_; }
    std::unique_ptr<writer> open(write_context const& run) const { return open_(run); }

private:
    std::string text_;
    std::function<std::unique_ptr<writer>(write_context const&)> open_;
};

} // namespace penstock
