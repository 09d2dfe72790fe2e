#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace penstock {

/// What `explode` does with a row whose list is empty or null.
enum class if_empty : std::uint8_t {
    reject, ///< It is a bad row.
    keep,   ///< It gives one row with a null item.
    drop,   ///< It gives no row.
};

template <label Name, class Type>
struct explode_needs_a_list {
    static_assert(never<Type>, "explode needs a column that is a std::vector: for a nested row use ps::unnest");
};

namespace detail {

template <class T>
struct list_item {};
template <class T>
struct list_item<std::vector<T>> : type_tag<T> {};

template <class In, label Name, if_empty Empty>
consteval auto check_explosion() {
    using list = column_type<In, Name>;
    if constexpr (is_fault<list>) return type_tag<list>{};
    else if constexpr (!requires { typename list_item<plain<list>>::type; })
        return refuse<explode_needs_a_list<Name, list>>;
    else
        return type_tag<
            with_replaced<In, Name, Name, nullable<typename list_item<plain<list>>::type, Empty == if_empty::keep>>>{};
}

template <label Name, if_empty Empty>
struct explode_stage {
    template <class In>
    using output = typename decltype(check_explosion<In, Name, Empty>())::type;

    std::string describe() const { return describe_call("explode", Name.view()); }

    template <class Row, class Next>
    flow push(Row const& element, Next& next) const {
        using out = typename Next::output;
        using item = borrowed<column_type<out, Name>>;
        constexpr std::size_t at = position_in<Row, Name>;
        auto const& list = member<at>(element);
        if (has_value(list) && !plain_value(list).empty()) {
            for (auto const& each : plain_value(list))
                if (next(with_cell<out, at>(element, item(each))) == flow::stop) return flow::stop;
            return flow::more;
        }
        if constexpr (Empty == if_empty::keep) return next(with_cell<out, at>(element, item()));
        else if constexpr (Empty == if_empty::drop) return flow::more;
        else
            return next.reject(element, {Name.view(), "has items", has_value(list) ? "[]" : "",
                                         "the list has no items, so the row would be lost; give explode "
                                         "ps::if_empty::keep or ps::if_empty::drop"});
    }
};

} // namespace detail

/// Gives one row for each item of the list `Name`, with the item in the list's place and all other columns kept.
template <label Name, if_empty Empty = if_empty::reject>
inline constexpr chain<detail::explode_stage<Name, Empty>> explode(detail::explode_stage<Name, Empty>{});

} // namespace penstock
