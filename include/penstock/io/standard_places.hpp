#pragma once

#include <penstock/io/descriptor.hpp>
#include <penstock/io/file_input.hpp>
#include <penstock/io/file_output.hpp>
#include <penstock/io/standard_streams.hpp>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

inline descriptor duplicate(int number, std::string_view name) {
    descriptor copy(::fcntl(number, F_DUPFD_CLOEXEC, 3));
    if (!copy) fail_system(name, "open");
    return copy;
}

struct standard_input_place final : place_kind {
    std::string name() const override { return "standard input"; }

    input_series read(cancellation const& stop) const override {
        stop.announce_path("/dev/stdin");
        return [stop, name = name(), opened = false]() mutable -> std::optional<input> {
            if (std::exchange(opened, true)) return std::nullopt;
            return input{name, std::make_unique<stream_reader>(duplicate(STDIN_FILENO, name), name, stop)};
        };
    }
};

struct standard_output_place final : place_kind {
    std::string name() const override { return "standard output"; }

    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        static_cast<void>(std::fflush(stdout)); // What the program has printed comes first.
        return std::make_shared<stream_writer>(duplicate(STDOUT_FILENO, name()), name(), run.outputs.stop());
    }
};

template <class>
place standard_place(bool is_output) {
    return is_output ? place(standard_output_place()) : place(standard_input_place());
}

} // namespace penstock::detail
