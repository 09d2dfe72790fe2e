#pragma once

#include <penstock/engine/any_format.hpp>
#include <penstock/stages/extract.hpp>
#include <penstock/stages/write.hpp>

#include <filesystem>
#include <string>
#include <type_traits>
#include <utility>

// A format without a place is a stage: from paths or bytes to rows, and from rows to bytes.
namespace penstock {

template <class Element>
struct format_needs_paths_or_bytes {
    static_assert(never<Element>, "a format without a place reads elements that are paths or ps::bytes: give it a "
                                  "place, or ps::transform to one of those");
};

namespace detail {

template <class T>
concept placeless_format = requires(T const& format, place where) {
    T::has_no_place;
    format.at(where);
};

template <class = void>
plan parsing_plan(std::string const& name, readable_format const& format, schema const& columns);
template <class = void>
plan rendering_plan(std::string const& name, writable_format const& format, schema const& columns);

template <class In>
inline constexpr bool names_an_input =
    std::is_same_v<In, std::string> || std::is_same_v<In, bytes> || std::is_same_v<In, std::filesystem::path>;
template <class Field>
inline constexpr bool names_an_input<row<Field>> = names_an_input<typename Field::type>;

template <class Row, class Format>
struct parse_stage : planned_stage {
    Format format;

    template <class In>
    using output = unless_fault<as_schema<Row>, require<names_an_input<In>, format_needs_paths_or_bytes<In>>>;

    template <class In>
    plan attach() const {
        return parsing_plan("extract " + format.describe(), format, schema_of<Row>());
    }
};

template <class Format>
struct render_stage : planned_stage {
    Format format;

    template <class In>
    using output = unless_fault<bytes, as_table<In>>;
    static constexpr yields gives = yields::one;

    template <class In>
    plan attach() const {
        return rendering_plan("write " + format.describe(), format, schema_of<In>());
    }
};

} // namespace detail

/// Reads each element, a path or `bytes`, in this format, and gives the rows of all in order.
template <class Row, detail::placeless_format Format>
auto extract(Format format) {
    return chain(detail::parse_stage<Row, Format>{{}, std::move(format)});
}

/// Writes all rows in this format, and gives the result as one `bytes`.
template <detail::placeless_format Format>
auto write(Format format) {
    return chain(detail::render_stage<Format>{{}, std::move(format)});
}

} // namespace penstock
