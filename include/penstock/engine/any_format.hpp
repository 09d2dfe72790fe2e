#pragma once

#include <penstock/engine/ends.hpp>
#include <penstock/io/place.hpp>

#include <functional>
#include <optional>
#include <utility>

namespace penstock::detail {

template <class Format>
using placed = decltype(std::declval<Format const&>().at(std::declval<place>()));

/// Any format that can be read, without a place.
struct readable_format {
    std::function<reader_opener(place)> at;
    std::optional<bad_row_policy> bad_rows;

    template <class Format>
        requires source<placed<Format>>
    readable_format(Format const& format)
        : at([format](place where) -> reader_opener {
              return [from = format.at(std::move(where))](read_context const& run) { return from.open(run); };
          }),
          bad_rows(own_policy(format)) {}
};

/// Any format that can be written, without a place.
struct writable_format {
    std::function<any_sink(place)> at;

    template <class Format>
        requires sink<placed<Format>>
    writable_format(Format const& format) : at([format](place where) { return format.at(std::move(where)); }) {}
};

} // namespace penstock::detail
