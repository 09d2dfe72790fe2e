#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/expr/aggregate.hpp>
#include <penstock/expr/distributions.hpp>
#include <penstock/value/order.hpp>
#include <penstock/value/packing.hpp>
#include <penstock/value/text_of.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One column of a window during one run. It sees each row in input order, and keys are numbered as they appear.
class window_function {
public:
    virtual ~window_function() = default;
    virtual cell next(cell const* row, std::size_t key, arena& memory) = 0;
    /// For a function that looks ahead: its value for the row of this number, once it has seen them all.
    virtual cell settled(std::size_t /*row*/) const { return {}; }

protected:
    template <class States>
    static auto& state_at(States& states, std::size_t key) {
        if (key == states.size()) states.emplace_back();
        return states[key];
    }
};

class running_aggregate final : public window_function {
public:
    explicit running_aggregate(std::shared_ptr<accumulator const> aggregate) : aggregate_(std::move(aggregate)) {}
    running_aggregate(running_aggregate const&) = delete;
    running_aggregate& operator=(running_aggregate const&) = delete;
    ~running_aggregate() override { aggregate_->destroy({states_.data(), states_.size()}); }

    cell next(cell const* row, std::size_t key, arena& memory) override {
        if (key == states_.size()) {
            char* const state = memory_.allocate<unit>((aggregate_->size + sizeof(unit) - 1) / sizeof(unit))->bytes;
            states_.room(1);
            aggregate_->start(state);
            states_.push_back(state);
        }
        std::uint32_t const first = 0;
        ++position_;
        aggregate_->add({row, 0, 1, &states_[key], &position_, &first});
        return aggregate_->result(states_[key], memory);
    }

private:
    struct alignas(16) unit {
        char bytes[16];
    };
    std::shared_ptr<accumulator const> aggregate_;
    arena memory_;
    buffer<char*> states_;
    std::uint64_t position_ = 0;
};

/// Keeps the values on either side of the quantile in heaps, since the aggregate would search them all for each row.
template <class T>
class running_quantile final : public window_function {
public:
    running_quantile(std::size_t input, double share) : input_(input), share_(share) {}

    cell next(cell const* row, std::size_t key, arena&) override {
        auto& [lower, upper] = state_at(states_, key);
        if (!row[input_].is_null()) {
            lower.push(static_cast<double>(codec<T>::load(row[input_])) + 0.0);
            move_top(lower, upper);
        } else if (lower.empty()) {
            return {};
        }
        double const place = share_ * static_cast<double>(lower.size() + upper.size() - 1);
        while (lower.size() <= static_cast<std::size_t>(place)) move_top(upper, lower);
        neighbours_.share = place - std::floor(place);
        neighbours_.values = {lower.top(), upper.empty() ? lower.top() : upper.top()};
        return cell::of_real(neighbours_.result().value_or(0));
    }

private:
    template <bool Rising>
    struct before {
        bool operator()(double a, double b) const { return std::is_lt(Rising ? order_reals(a, b) : order_reals(b, a)); }
    };
    struct halves {
        std::priority_queue<double, std::vector<double>, before<true>> lower;
        std::priority_queue<double, std::vector<double>, before<false>> upper;
    };
    static void move_top(auto& from, auto& to) {
        to.push(from.top());
        from.pop();
    }

    std::size_t input_;
    double share_;
    std::vector<halves> states_;
    quantile_state<double> neighbours_;
};

/// The latest values of one key.
template <class T>
class recent_values {
public:
    /// Adds `value`. Once `size` are held, the oldest makes way and is returned.
    std::optional<T> shift(T value, std::size_t size) {
        if (held_.size() < size) {
            held_.push_back({std::move(value)});
            return std::nullopt;
        }
        return std::exchange(held_[std::exchange(oldest_, oldest_ + 1 == size ? 0 : oldest_ + 1)].value,
                             std::move(value));
    }

private:
    struct slot { // Keeps std::vector<bool> out.
        T value;
    };
    std::vector<slot> held_;
    std::size_t oldest_ = 0;
};

template <class T>
class earlier_value final : public window_function {
public:
    earlier_value(std::size_t input, std::size_t distance) : input_(input), distance_(distance) {}

    cell next(cell const* row, std::size_t key, arena& memory) override {
        auto const old = state_at(states_, key).shift(codec<T>::own(codec<T>::load(row[input_])), distance_);
        return old ? codec<T>::store(lend<T>(*old), memory) : cell{};
    }

private:
    std::size_t input_;
    std::size_t distance_;
    std::vector<recent_values<T>> states_;
};

template <class T>
class later_value final : public window_function {
public:
    later_value(std::size_t input, std::size_t distance) : input_(input), distance_(distance) {}

    cell next(cell const* row, std::size_t key, arena&) override {
        if (auto const waiting = state_at(states_, key).shift(values_.size(), distance_))
            values_[*waiting] = codec<T>::store(codec<T>::load(row[input_]), memory_);
        values_.push_back({});
        return {};
    }
    cell settled(std::size_t row) const override { return values_[row]; }

private:
    std::size_t input_;
    std::size_t distance_;
    std::vector<recent_values<std::size_t>> states_;
    buffer<cell> values_;
    arena memory_;
};

/// Ranks rows that come sorted, and refuses those that do not. Each column's direction, and the side on which
/// its nulls stand, are learnt from the first rows that show them.
class running_rank final : public window_function {
public:
    running_rank(schema const& columns, std::vector<std::size_t> inputs, bool dense)
        : columns_(columns), inputs_(std::move(inputs)), directions_(inputs_.size()), dense_(dense) {}

    cell next(cell const* row, std::size_t key, arena& memory) override {
        standing& state = state_at(states_, key);
        if (++state.rows == 1 || differs(state.latest.data(), row, memory)) {
            state.rank = dense_ ? state.rank + 1 : state.rows;
            packed_.clear();
            for (std::size_t const at : inputs_) pack(packed_, row[at]);
            state.latest = packed_.text();
        }
        return cell::of(kind::integer, state.rank);
    }

private:
    struct standing {
        std::int64_t rows = 0;
        std::int64_t rank = 0;
        std::string latest;
    };

    bool differs(char const* latest, cell const* row, arena& memory) {
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            cell earlier;
            latest = unpack(latest, earlier, memory);
            cell const& value = row[inputs_[i]];
            auto const order = order_cells(earlier, value);
            if (std::is_eq(order)) continue;
            std::optional<bool>& rises = directions_[i][earlier.is_null() || value.is_null() ? 1 : 0];
            column const& type = columns_[inputs_[i]];
            if (rises.value_or(std::is_lt(order)) != std::is_lt(order))
                fail(cause::data, "the rows are not sorted by {}, since {} follows {}; put ps::sort before the window",
                     excerpt(type.name), excerpt(text_of(value, type, "null")),
                     excerpt(text_of(earlier, type, "null")));
            rises = std::is_lt(order);
            return true;
        }
        return false;
    }

    schema const& columns_;
    std::vector<std::size_t> inputs_;
    std::vector<std::array<std::optional<bool>, 2>> directions_;
    bool dense_;
    std::vector<standing> states_;
    buffer<char> packed_;
};

} // namespace penstock::detail
