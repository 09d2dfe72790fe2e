#pragma once

#include <penstock/engine/monitor.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace penstock {

/// What a monitor cannot tell of a run.
struct run_outcome {
    std::optional<std::string> error{}; ///< The message, if the run has failed.
    double seconds = 0;
    std::string title{};
};

namespace detail {

inline std::string_view role_name(stage_role role) {
    constexpr std::array<std::string_view, 5> names = {"source", "stage", "relay", "junction", "sink"};
    return names[static_cast<std::size_t>(role)];
}

} // namespace detail
} // namespace penstock
