#pragma once

#include <penstock/schema/element.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// An aggregate is a column and a function. The function's `start<T>()` gives the state of one group for values of
// type T, and the state has:
//
//     add(value)  or  add(value, position)   takes a borrowed value that is not null
//     merge(other)                           takes in another state
//     result()
//     bytes_held()                           optional: the memory that it owns, which counts towards the limit
//
// Rows reach a state in no fixed order. `position` rises with the input order.
namespace penstock {

template <label Function, label Column, class Type>
struct cannot_aggregate {
    static_assert(
        never<Type>,
        "this aggregate does not take the column's type: sum, mean, stddev, median and quantile need numbers");
};

template <class Argument>
struct not_an_aggregate {
    static_assert(never<Argument>, "an aggregate is needed here, such as ps::sum<\"column\"> or ps::count");
};

namespace detail {

/// The column of an aggregate that looks only at whole rows.
inline constexpr label whole_row = "";

template <label Column, class Function, label Name = Column>
struct aggregate_of {
    static constexpr auto column_name = Column;
    static constexpr auto name = Name;
    using function_type = Function;
    Function function;

    static std::string describe() {
        if (Column.view().empty()) return std::string(Function::name.view());
        return fmt::format("{}({})", Function::name.view(), Column.view());
    }
};

template <class T>
inline constexpr bool is_aggregate = false;
template <label Column, class Function, label Name>
inline constexpr bool is_aggregate<aggregate_of<Column, Function, Name>> = true;

template <class Aggregate, class In>
using aggregate_input =
    std::conditional_t<Aggregate::column_name.view().empty(), bool, column_type<In, Aggregate::column_name>>;

template <class Aggregate, class In>
consteval auto check_aggregate() {
    if constexpr (!is_aggregate<Aggregate>) {
        return refuse<not_an_aggregate<Aggregate>>;
    } else {
        using function = typename Aggregate::function_type;
        using input = aggregate_input<Aggregate, In>;
        if constexpr (is_fault<input>) {
            return type_tag<input>{};
        } else if constexpr (!requires(function f) { f.template start<plain<input>>(); }) {
            return refuse<cannot_aggregate<function::name, Aggregate::column_name, input>>;
        } else {
            using type = owned<decltype(std::declval<function>().template start<plain<input>>().result())>;
            // A group has a row, so a function that is null only for no values needs a null to be null.
            constexpr bool never_null = requires { function::null_when_empty; } && !is_optional<input>;
            return type_tag<std::conditional_t<never_null, plain<type>, type>>{};
        }
    }
}

/// The type of an aggregate over a group of `In`, or a fault.
template <class Aggregate, class In>
using aggregate_result = typename decltype(check_aggregate<Aggregate, In>())::type;

/// Rows, and for each the memory that holds its group's states.
struct grouped_rows {
    cell const* cells;
    std::size_t width;
    std::size_t count;
    char* const* groups;
    std::uint64_t const* positions; ///< In the input.
    std::uint32_t const* numbers;   ///< In `cells`.
};

/// An aggregate with its types erased. Its states live at `offset` in memory that the caller owns.
struct accumulator {
    std::string description;
    column result_type;
    bool has_input = false;
    std::size_t input = 0; ///< The position of its column.
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::size_t offset = 0;

    virtual ~accumulator() = default;
    virtual void start(char* group) const = 0;
    virtual void destroy(std::span<char* const> groups) const = 0;
    /// Returns the bytes by which the states have grown, as far as they tell.
    virtual std::size_t add(grouped_rows const& rows) const = 0;
    virtual void merge(char* group, char const* other) const = 0;
    virtual cell result(char* group, arena& memory) const = 0;
};

using accumulators = std::vector<std::shared_ptr<accumulator>>;

/// What a state throws when it is the group as a whole that is wrong. The stage adds the group's key.
struct group_error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class Function, class Input>
class typed_accumulator final : public accumulator {
    using value = plain<Input>;
    using state = decltype(std::declval<Function const&>().template start<value>());
    using output = owned<decltype(std::declval<state&>().result())>;

public:
    explicit typed_accumulator(Function function) : function_(std::move(function)) {
        static_assert(alignof(state) <= 16, "an aggregate's state may be aligned to at most 16 bytes");
        size = sizeof(state);
        alignment = alignof(state);
    }

    void start(char* group) const override {
        ::new (static_cast<void*>(group + offset)) state(function_.template start<value>());
    }
    void destroy(std::span<char* const> groups) const override {
        if constexpr (!std::is_trivially_destructible_v<state>)
            for (char* const group : groups) std::destroy_at(&at(group));
    }
    void merge(char* group, char const* other) const override {
        at(group).merge(std::as_const(at(const_cast<char*>(other))));
    }
    cell result(char* group, arena& memory) const override {
        return codec<output>::store(lend<output>(at(group).result()), memory);
    }

    std::size_t add(grouped_rows const& batch) const override {
        grouped_rows const rows = batch;
        cell const* const cells = rows.cells + input;
        std::size_t growth = 0;
        for (std::size_t i = 0; i < rows.count; ++i) {
            cell const* const next = cells + rows.numbers[i] * rows.width;
            if (is_optional<Input> && next->is_null()) continue;
            state& target = at(rows.groups[i]);
            std::size_t const before = held_by(target);
            if constexpr (requires { target.add(); }) target.add();
            else if constexpr (requires { target.add(codec<value>::load(*next), i); })
                target.add(codec<value>::load(*next), rows.positions[i]);
            else target.add(codec<value>::load(*next));
            growth += std::max(held_by(target), before) - before;
        }
        return growth;
    }

private:
    static std::size_t held_by(state const& target) {
        if constexpr (requires { target.bytes_held(); }) return target.bytes_held();
        else return 0;
    }

    state& at(char* group) const { return *std::launder(reinterpret_cast<state*>(group + offset)); }

    Function function_;
};

template <class In, class Aggregate>
std::shared_ptr<accumulator> make_accumulator(Aggregate const& aggregate) {
    auto made = std::make_shared<typed_accumulator<typename Aggregate::function_type, aggregate_input<Aggregate, In>>>(
        aggregate.function);
    made->description = Aggregate::describe();
    made->result_type = codec<aggregate_result<Aggregate, In>>::describe();
    made->result_type.name = Aggregate::name.view();
    made->has_input = !Aggregate::column_name.view().empty();
    if constexpr (!Aggregate::column_name.view().empty())
        made->input = position_in<fields_of<In>, Aggregate::column_name>;
    return made;
}

template <class State>
struct users_function {
    static constexpr label name = "aggregate";
    State empty;

    template <class T>
        requires requires(State state, borrowed<T> value) { state.add(value); }
    State start() const {
        return empty;
    }
};

} // namespace detail

/// An aggregate of your own. Each group gets copies of `empty`, which has `add(value)`, `merge(other)` and
/// `result()`. They run on all threads, and the result must not depend on the order of values or merges.
/// A state that owns memory may say how much with `bytes_held()`, so that it counts towards the memory limit.
template <label Column, class State>
    requires requires(State state, State const other) {
        state.merge(other);
        state.result();
    }
auto aggregate(State empty) {
    return detail::aggregate_of<Column, detail::users_function<State>>{{std::move(empty)}};
}

/// Names an aggregate's result, which is otherwise named after its column.
template <label Name, label Column, class Function, label Old>
auto as(detail::aggregate_of<Column, Function, Old> const& aggregate) {
    return detail::aggregate_of<Column, Function, Name>{aggregate.function};
}

} // namespace penstock
