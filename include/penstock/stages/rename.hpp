#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>

namespace penstock {
namespace detail {

template <label Old, label New>
struct rename_stage {
    template <class In>
    using output = with_replaced<In, Old, New, column_type<In, Old>>;
    static constexpr yields gives = yields::one;

    std::string describe() const { return describe_call("rename", Old.view(), New.view()); }

    template <class Row, class Next>
    [[gnu::always_inline]] flow push(Row const& element, Next& next) const {
        return next(with_cell<typename Next::output, position_in<Row, Old>>(element, element[col<Old>]));
    }
};

} // namespace detail

/// Gives the column `Old` the name `New`.
template <label Old, label New>
inline constexpr chain<detail::rename_stage<Old, New>> rename(detail::rename_stage<Old, New>{});

} // namespace penstock
