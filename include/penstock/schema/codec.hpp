#pragma once

#include <penstock/schema/cell_type.hpp>
#include <penstock/value/arena.hpp>
#include <penstock/value/bytes.hpp>
#include <penstock/value/calendar.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/decimal.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace penstock {
namespace detail {

/// How values of type `T` travel. Each has three forms: owned (`T`), borrowed (`view`) and erased (`cell`).
///
///     describe()        the run-time column type, unnamed
///     borrow(x)         the view of an owned or partly borrowed value, if that is another type
///     own(view)         the owned value; `assign`, where there is one, reuses an old value's memory
///     store, load       to a cell whose text the arena keeps, and back
///
/// This primary template carries any other copyable type through a pipeline unchanged.
template <class T>
struct codec {
    using view = T;
    static constexpr bool is_cell = false;

    static column describe() { return {.type = kind::object}; }
    static T own(T const& value) { return value; }
    static T const& load(cell const& from) { return *static_cast<T const*>(from.object); }
    static cell store(T const& value, arena& memory) {
        auto kept = std::make_shared<T>(value);
        cell const made = cell::of_object(kind::object, kept.get());
        memory.hold(std::move(kept));
        return made;
    }
};

template <class T>
struct owner {
    using type = T;
};
template <>
struct owner<std::string_view> : owner<std::string> {};
template <>
struct owner<char const*> : owner<std::string> {};
template <>
struct owner<bytes_view> : owner<bytes> {};
template <class T>
struct owner<std::optional<T>> {
    using type = std::optional<typename owner<T>::type>;
};

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
struct without_null {
    using type = T;
};
template <class T>
struct without_null<std::optional<T>> : without_null<T> {};

/// `T` without any `optional` around it.
template <class T>
using plain = typename without_null<T>::type;
template <class T, bool Nullable = true>
using nullable = std::conditional_t<Nullable && !is_optional<T>, std::optional<T>, T>;

template <class T>
constexpr bool has_value(T const& value) {
    if constexpr (is_optional<T>) return value && has_value(*value);
    else return true;
}

template <class T>
constexpr plain<T> const& plain_value(T const& value) {
    if constexpr (is_optional<T>) return plain_value(*value); // NOLINT(bugprone-unchecked-optional-access)
    else return value; // NOLINT(bugprone-return-const-ref-from-parameter): it serves one expression
}

} // namespace detail

/// The form in which a `T` passes through stages: `std::string_view` for text, a row of such for a row or struct.
template <class T>
using borrowed = typename detail::codec<T>::view;

/// The type that holds a copy of a borrowed `T`.
template <class T>
using owned = typename detail::owner<std::decay_t<T>>::type;

namespace detail {

template <class T>
void assign(T& target, borrowed<T> const& value) {
    if constexpr (requires { codec<T>::assign(target, value); }) codec<T>::assign(target, value);
    else target = codec<T>::own(value);
}

/// Fills a buffer that may already hold an older value.
template <class T>
void refill(std::optional<T>& target, borrowed<T> const& value) {
    if constexpr (std::is_move_assignable_v<T>)
        if (target) return assign(*target, value);
    target.emplace(codec<T>::own(value));
}

/// The borrowed form of `value`, which is a `T` in any form.
template <class T, class Value>
constexpr decltype(auto) lend(Value const& value) {
    if constexpr (std::is_same_v<Value, borrowed<T>>) return (value);
    else return codec<T>::borrow(value);
}

/// A borrowed form of `value` that lasts as long as the contents of `memory`.
template <class T, class Value>
borrowed<T> pin(Value const& value, arena& memory) {
    if constexpr (std::is_same_v<T, borrowed<T>>) return value;
    else return codec<T>::load(codec<T>::store(lend<T>(value), memory));
}

template <class T>
struct value_codec {
    using view = T;
    static constexpr bool is_cell = true;

    static T borrow(T const& value) { return value; }
    static T own(T const& value) { return value; }
};

template <class T>
    requires whole_number<T> || std::is_same_v<T, bool>
struct codec<T> : value_codec<T> {
    static constexpr kind type = std::is_same_v<T, bool>                   ? kind::boolean
                                 : sizeof(T) == 8 && std::is_unsigned_v<T> ? kind::natural
                                                                           : kind::integer;

    static column describe() { return {.type = type, .is_signed = std::is_signed_v<T>, .bits = sizeof(T) * 8}; }
    [[gnu::always_inline]] static T load(cell const& from) { return static_cast<T>(from.integer); }
    [[gnu::always_inline]] static cell store(T value, arena&) {
        return cell::of(type, static_cast<std::int64_t>(value));
    }
};

template <class T>
    requires std::is_same_v<T, double> || std::is_same_v<T, float>
struct codec<T> : value_codec<T> {
    static column describe() { return {.type = kind::real, .bits = sizeof(T) * 8}; }
    [[gnu::always_inline]] static T load(cell const& from) { return static_cast<T>(from.real); }
    [[gnu::always_inline]] static cell store(T value, arena&) {
        return cell::of_real(value, std::is_same_v<T, float> ? 32 : 0);
    }
};

template <int Scale>
struct codec<decimal<Scale>> : value_codec<decimal<Scale>> {
    static column describe() { return {.type = kind::decimal, .scale = Scale}; }
    [[gnu::always_inline]] static decimal<Scale> load(cell const& from) {
        return decimal<Scale>::from_units(from.integer);
    }
    [[gnu::always_inline]] static cell store(decimal<Scale> value, arena&) {
        return cell::of(kind::decimal, value.units(), Scale);
    }
};

template <>
struct codec<date> : value_codec<date> {
    static column describe() { return {.type = kind::date}; }
    [[gnu::always_inline]] static date load(cell const& from) { return date::from_days(from.integer); }
    [[gnu::always_inline]] static cell store(date value, arena&) { return cell::of(kind::date, value.days()); }
};

template <class T>
    requires std::is_same_v<T, timestamp> || std::is_same_v<T, instant>
struct codec<T> : value_codec<T> {
    static constexpr kind type = std::is_same_v<T, instant> ? kind::instant : kind::timestamp;

    static column describe() { return {.type = type}; }
    [[gnu::always_inline]] static T load(cell const& from) { return T::from_micros(from.integer); }
    [[gnu::always_inline]] static cell store(T value, arena&) { return cell::of(type, value.micros()); }
};

template <>
struct codec<std::string> {
    using view = std::string_view;
    static constexpr bool is_cell = true;

    static column describe() { return {.type = kind::text}; }
    static view borrow(view text) { return text; }
    static std::string own(view text) { return std::string(text); }
    static void assign(std::string& target, view text) { target = text; }
    [[gnu::always_inline]] static view load(cell const& from) { return from.text(); }
    [[gnu::always_inline]] static cell store(view text, arena& memory) { return cell::of_text(memory.keep(text)); }
};

template <>
struct codec<bytes> {
    using view = bytes_view;
    static constexpr bool is_cell = true;

    static column describe() { return {.type = kind::bytes}; }
    static view borrow(view value) { return value; }
    static bytes own(view value) { return {std::string(value.data)}; }
    static void assign(bytes& target, view value) { target.data = value.data; }
    [[gnu::always_inline]] static view load(cell const& from) { return {from.text()}; }
    [[gnu::always_inline]] static cell store(view value, arena& memory) {
        return cell::of_text(memory.keep(value.data), kind::bytes);
    }
};

template <class T>
struct codec<std::optional<T>> {
    using view = std::optional<borrowed<T>>;
    static constexpr bool is_cell = codec<T>::is_cell;

    static column describe() {
        column type = codec<T>::describe();
        type.nullable = true;
        type.tells_absent = is_optional<T>;
        return type;
    }
    template <class Value>
    static view borrow(std::optional<Value> const& value) {
        return value ? view(std::in_place, lend<T>(*value)) : view();
    }
    static std::optional<T> own(view const& value) {
        return value ? std::optional<T>(std::in_place, codec<T>::own(*value)) : std::optional<T>();
    }
    static void assign(std::optional<T>& target, view const& value) {
        if (value) refill(target, *value);
        else target.reset();
    }
    [[gnu::always_inline]] static view load(cell const& from) {
        bool const empty = is_optional<T> ? from.type == kind::absent : from.is_null();
        return empty ? view() : view(std::in_place, codec<T>::load(from));
    }
    [[gnu::always_inline]] static cell store(view const& value, arena& memory) {
        return value ? codec<T>::store(*value, memory) : cell::of(is_optional<T> ? kind::absent : kind::null, 0);
    }
};

/// The column of a user's type `T`, which refuses the stored values that `T` cannot be loaded from.
template <class T>
column checked_column(column stored) {
    stored.accepts = [](cell const& value, std::string& why) {
        try {
            codec<T>::load(value);
            return true;
        } catch (std::exception const& refusal) {
            why = refusal.what();
            return false;
        }
    };
    return stored;
}

template <stored_type T>
struct codec<T> : value_codec<T> {
    using stored = typename cell_type<T>::stored;

    static column describe() { return checked_column<T>(codec<stored>::describe()); }
    static T load(cell const& from) { return cell_type<T>::load(codec<stored>::load(from)); }
    static cell store(T const& value, arena& memory) {
        return codec<stored>::store(lend<stored>(cell_type<T>::store(value)), memory);
    }
};

template <named_enum T>
struct codec<T> : value_codec<T> {
    static column describe() { return checked_column<T>({.type = kind::text}); }
    static T load(cell const& from) {
        for (auto const& [name, value] : cell_type<T>::names)
            if (from.text() == name) return value;
        std::string names;
        for (auto const& [name, value] : cell_type<T>::names) add_to_list(names, name);
        fail(cause::data, "the choices are {}", names);
    }
    static cell store(T wanted, arena& memory) {
        for (auto const& [name, value] : cell_type<T>::names)
            if (value == wanted) return cell::of_text(memory.copy(name));
        fail(cause::data, "the enum value {} has no name in its ps::cell_type", static_cast<std::int64_t>(wanted));
    }
};

} // namespace detail
} // namespace penstock
