#pragma once

#include <penstock/schema/codec.hpp>
#include <penstock/value/write_text.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {
namespace detail {

template <class T>
concept cell_value = codec<owned<T>>::is_cell;

template <class Function>
concept gives_cell_value = std::copy_constructible<Function> && cell_value<std::invoke_result_t<Function const&>>;

template <class T>
std::optional<std::string> text_or_null(T const& value) {
    using coded = codec<owned<T>>;
    arena memory;
    cell const stored = coded::store(coded::borrow(value), memory);
    if (stored.is_null()) return std::nullopt;
    return text_of(stored, coded::describe());
}

} // namespace detail

/// A value of any cell type, or a callable that gives one in each run, as the text that CSV would hold.
class computed_text {
public:
    computed_text() = default;
    computed_text(char const* text) {
        if (text != nullptr) compute_ = [kept = std::string(text)] { return kept; };
    }
    template <detail::cell_value T>
    computed_text(T const& value) : compute_([text = detail::text_or_null(value)] { return text; }) {}

    template <std::invocable Function>
        requires detail::gives_cell_value<Function>
    computed_text(Function function)
        : compute_([function = std::move(function)] { return detail::text_or_null(function()); }) {}

    /// The text as of now; none if it was not given or is null.
    std::optional<std::string> get() const { return compute_ ? compute_() : std::nullopt; }

private:
    std::function<std::optional<std::string>()> compute_;
};

} // namespace penstock
