#pragma once

#include <string_view>
#include <type_traits>

namespace penstock {

/// Specialise this to make `T` a cell type in every format. For an enum, list its values:
///
///     static constexpr std::pair<std::string_view, T> names[] = {...};
///
/// For any other type, say which cell type stores it:
///
///     using stored = std::string;
///     static stored store(T const&);
///     static T load(std::string_view);   // the borrowed form of `stored`; throws to refuse the value
template <class T>
struct cell_type;

namespace detail {

template <class T>
concept named_enum = std::is_enum_v<T> && requires { cell_type<T>::names; };
template <class T>
concept stored_type = requires { typename cell_type<T>::stored; };

} // namespace detail
} // namespace penstock
