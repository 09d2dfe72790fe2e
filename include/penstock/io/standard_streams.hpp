#pragma once

#include <penstock/io/place.hpp>

namespace penstock {
namespace detail {

template <class = void>
place standard_place(bool is_output);

struct standard_stream {
    bool is_output;

    operator place() const { return standard_place(is_output); }
};

} // namespace detail

inline constexpr detail::standard_stream standard_input{false};

/// Rows go out as they are ready, so a run that fails leaves some of them written.
inline constexpr detail::standard_stream standard_output{true};

} // namespace penstock
