#pragma once

#include <penstock/io/standard_streams.hpp>
#include <penstock/stages/write.hpp>

#include <utility>

namespace penstock {

struct print_options {
    std::size_t max_rows = 1000; ///< Further rows are only counted.
    place to = standard_output;
};

namespace detail {

template <class = void>
any_sink printing_sink(print_options options);

} // namespace detail

/// Ends a pipeline by showing its rows as an aligned table.
template <class = void>
auto print(print_options options = {}) {
    return chain(detail::write_stage{{}, {"print", detail::printing_sink(std::move(options))}});
}

} // namespace penstock
