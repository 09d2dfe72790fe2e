#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace penstock {

template <label Name, class Type>
struct unnest_needs_a_nested_row {
    static_assert(never<Type>, "unnest needs a column that is a row or struct: for a list use ps::explode first");
};

namespace detail {

template <label Prefix, label Name>
inline constexpr auto prefixed_label = [] {
    char text[Prefix.view().size() + sizeof Name.text]{};
    Name.view().copy(text + Prefix.view().copy(text, Prefix.view().size()), Name.view().size());
    return label{text};
}();

template <label Prefix, bool Nullable, class... Fields>
auto lift_fields(type_tag<row<Fields...>>)
    -> row<field<prefixed_label<Prefix, Fields::name>, nullable<typename Fields::type, Nullable>>...>;

template <label Name, class Inner, class... Fields>
auto splice_fields(type_tag<row<Fields...>>)
    -> joined_row<std::conditional_t<Fields::name.view() == Name.view(), Inner, row<Fields>>...>;

template <class In, label Name, label Prefix>
consteval auto check_unnesting() {
    using nested = column_type<In, Name>;
    if constexpr (is_fault<nested>) return type_tag<nested>{};
    else if constexpr (!record<plain<nested>>) return refuse<unnest_needs_a_nested_row<Name, nested>>;
    else {
        using inner = decltype(lift_fields<Prefix, is_optional<nested>>(type_tag<fields_of<plain<nested>>>{}));
        return type_tag<distinct_row<decltype(splice_fields<Name, inner>(type_tag<fields_of<In>>{}))>>{};
    }
}

template <label Name, label Prefix>
struct unnest_stage {
    template <class In>
    using output = typename decltype(check_unnesting<In, Name, Prefix>())::type;
    static constexpr yields gives = yields::one;

    std::string describe() const { return describe_call("unnest", Name.view()); }

    template <class Row, class Next>
    flow push(Row const& element, Next& next) const {
        using out = borrowed<typename Next::output>;
        return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
            return next(out(cell_at<out, Is>(element)...));
        }(std::make_index_sequence<out::width>{});
    }

private:
    template <class Out, std::size_t I, class Row>
    [[gnu::always_inline]] static typename Out::template field_at<I>::type cell_at(Row const& element) {
        constexpr std::size_t at = position_in<Row, Name>;
        constexpr std::size_t added = Out::width - Row::width;
        if constexpr (I < at) {
            return member<I>(element);
        } else if constexpr (I > at + added) {
            return member<I - added>(element);
        } else {
            auto const& nested = member<at>(element);
            if constexpr (is_optional<std::remove_cvref_t<decltype(nested)>>)
                if (!has_value(nested)) return {};
            return member<I - at>(plain_value(nested));
        }
    }
};

} // namespace detail

/// Puts the columns of the nested row `Name` in its place, with `Prefix` before each name. If that row may be
/// null, so may they.
template <label Name, label Prefix = "">
inline constexpr chain<detail::unnest_stage<Name, Prefix>> unnest(detail::unnest_stage<Name, Prefix>{});

} // namespace penstock
