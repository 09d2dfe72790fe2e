#pragma once

#include <penstock/io/place.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

// Lets a format read what a script prints.
namespace penstock::detail {

struct output_place final : place_kind {
    std::string shown;
    std::function<input_series(cancellation const&)> start;

    output_place(std::string name, std::function<input_series(cancellation const&)> open)
        : shown(std::move(name)), start(std::move(open)) {}
    std::string name() const override { return shown; }
    input_series read(cancellation const& stop) const override { return start(stop); }
};

/// One input whose bytes come from `read`.
inline input_series single_output(std::string name, std::function<std::size_t(char*, std::size_t)> read) {
    struct calling_reader final : byte_reader {
        std::function<std::size_t(char*, std::size_t)> call;

        std::size_t read(char* into, std::size_t most) override { return call(into, most); }
    };
    return [name = std::move(name), read = std::move(read)]() mutable -> std::optional<input> {
        if (!read) return std::nullopt;
        auto bytes = std::make_unique<calling_reader>();
        bytes->call = std::exchange(read, nullptr);
        return input{name, std::move(bytes)};
    };
}

} // namespace penstock::detail
