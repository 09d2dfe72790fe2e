#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

// A check yields either a type or a `fault`. Nothing fails until the call that the user wrote makes its
// `mistake`, so there is one error and it points at their line.
namespace penstock {

namespace detail {

// The fault is a member class because argument-dependent lookup instantiates a type's template arguments, and
// would so raise the error early and deep inside the library.
template <class Mistake>
struct fault_holder {
    struct type {
        using mistake = Mistake;
        using is_a_fault = void;
    };
};

} // namespace detail

/// What a stage gives as its `output` for an input that does not fit. `Mistake` is a class template whose body
/// is one `static_assert(never<...>, "cause and fix")`.
template <class Mistake>
using fault = typename detail::fault_holder<Mistake>::type;

/// False, but only once the template around it is instantiated.
template <class...>
inline constexpr bool never = false;

namespace detail {

template <class T>
inline constexpr bool is_fault = requires { typename T::is_a_fault; };

/// A type as a value, for checks that are written as functions.
template <class T>
struct type_tag {
    using type = T;
};
template <class Mistake>
inline constexpr type_tag<fault<Mistake>> refuse{};

template <class... Ts>
struct type_list {};

template <std::size_t I, class T>
struct indexed {};
template <class Indices, class... Ts>
struct indexed_types;
template <std::size_t... Is, class... Ts>
struct indexed_types<std::index_sequence<Is...>, Ts...> : indexed<Is, Ts>... {};
template <std::size_t I, class T>
type_tag<T> pick_indexed(indexed<I, T> const*);

/// Type `I` of a pack, without recursion.
template <std::size_t I, class... Ts>
using type_at = typename decltype(pick_indexed<I>(
    static_cast<indexed_types<std::index_sequence_for<Ts...>, Ts...>*>(nullptr)))::type;

template <class... Ts>
consteval std::size_t first_fault_position() {
    bool const faults[] = {is_fault<Ts>..., true};
    std::size_t at = 0;
    while (!faults[at]) ++at;
    return at;
}

template <class... Ts>
inline constexpr bool any_fault = first_fault_position<Ts...>() < sizeof...(Ts);

// A class, since g++ 16 loses count of nested packs that an alias expands twice.
template <class Result, class... Checks>
struct first_fault {
    using type = type_at<first_fault_position<Checks...>(), Checks..., Result>;
};

/// The first of `Checks` that is a fault, or else `Result`.
template <class Result, class... Checks>
using unless_fault = typename first_fault<Result, Checks...>::type;

/// A check that passes if `Holds`.
template <bool Holds, class Mistake>
using require = std::conditional_t<Holds, void, fault<Mistake>>;

} // namespace detail
} // namespace penstock
