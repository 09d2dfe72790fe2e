#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/value/conversion.hpp>

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {
namespace detail {

template <label Name, class To, yields Gives>
struct cast_stage {
    column_options options;
    std::optional<bad_row_policy> policy;

    template <class In>
    using target = nullable<To, is_optional<column_type<In, Name>>>;
    template <class In>
    using output = unless_fault<with_replaced<In, Name, Name, target<In>>, with_replaced<In, Name, Name, target<In>>,
                                as_table<columns_named<In, Name>>, as_table<row<field<Name, To>>>>;
    static constexpr yields gives = Gives;

    std::string describe() const { return describe_call("cast", Name.view()); }
    std::optional<bad_row_policy> bad_rows() const { return policy; }

    template <class In>
    cell_conversion start() const {
        conversion_options all{.columns = {options}};
        all.columns[0].name = Name.view();
        return conversion_to(schema_of<row<field<Name, target<In>>>>()[0], all);
    }

    template <class Row, class Next>
    flow push(Row const& element, cell_conversion const& convert, Next& next) const {
        using from = column_type<typename Next::input, Name>;
        column const& from_type = schema_of<row<field<Name, from>>>()[0];
        cell const in = codec<from>::store(element[col<Name>], next.memory());
        cell out;
        std::string why;
        verdict const found = convert(in, from_type, out, next.memory(), why);
        if (found == verdict::contradiction) fail(cause::data, "column {}: {}", excerpt(Name.view()), why);
        if (found == verdict::bad) return next.reject(element, {Name.view(), "type", text_of(in, from_type), why});
        return next(with_cell<typename Next::output, position_in<Row, Name>>(
            element, codec<target<typename Next::input>>::load(out)));
    }
};

/// A stage that can also be given options, which make another.
template <label Name, class To>
struct caster {
    static auto as_stages() { return chain(cast_stage<Name, To, yields::one>{}); }

    auto operator()(column_options options) const {
        return chain(cast_stage<Name, To, yields::one>{std::move(options), std::nullopt});
    }
    auto operator()(column_options options, bad_row_policy policy) const {
        return chain(cast_stage<Name, To, yields::at_most_one>{std::move(options), std::move(policy)});
    }
    template <record Element>
        requires(!std::is_same_v<Element, column_options>)
    auto operator()(Element const& element) const {
        return as_stages()(element);
    }
};

} // namespace detail

/// Converts a column to `To` as a source would: exactly, or the row is bad. A nullable column stays nullable.
/// Call it to give `column_options`, and after them a policy of its own.
template <label Name, class To>
inline constexpr detail::caster<Name, To> cast{};

} // namespace penstock
