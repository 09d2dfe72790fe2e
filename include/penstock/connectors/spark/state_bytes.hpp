#pragma once

#include <penstock/expr/distributions.hpp>
#include <penstock/expr/picks.hpp>
#include <penstock/expr/totals.hpp>
#include <penstock/value/packing.hpp>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The states of aggregates as bytes, with nothing rounded. Only another copy of the same program reads them.
namespace penstock::detail {

/// Turns the position of a row in one run into its position among the rows of all partitions.
using position_map = std::function<std::uint64_t(std::uint64_t)>;

/// Either writes the members that it is shown or reads them, so that each state lists them once.
class state_channel {
public:
    state_channel(buffer<char>& out, position_map const& positions, arena& memory)
        : out_(&out), positions_(&positions), memory_(memory) {}
    /// `bytes` are padded.
    state_channel(char const* bytes, arena& memory) : in_(bytes), memory_(memory) {}

    bool is_reading() const { return out_ == nullptr; }

    void bytes(void* start, std::size_t size) {
        if (size == 0) return;
        if (is_reading()) std::memcpy(start, std::exchange(in_, in_ + size), size);
        else out_->append(static_cast<char const*>(start), size);
    }

    template <class T>
    void word(T& value) {
        bytes(&value, sizeof value);
    }

    /// Returns `known` when writing, and what was written when reading.
    std::size_t count(std::size_t known) {
        word(known);
        return known;
    }

    template <class Values>
    void words(Values& values) {
        values.resize(count(values.size()));
        bytes(values.data(), values.size() * sizeof(values[0]));
    }

    void position(std::uint64_t& at) {
        std::uint64_t global = is_reading() ? 0 : (*positions_)(at);
        word(global);
        if (is_reading()) at = global;
    }

    template <class T>
    void value(std::optional<T>& held) {
        if (!is_reading()) return pack(*out_, held ? codec<T>::store(lend<T>(*held), memory_) : cell{});
        cell found;
        in_ = unpack(in_, found, memory_);
        if (!found.is_null()) refill(held, codec<T>::load(found));
    }

private:
    buffer<char>* out_ = nullptr;
    position_map const* positions_ = nullptr;
    char const* in_ = nullptr;
    arena& memory_;
};

/// A user's state that can go to another process.
template <class State>
concept saves_itself = requires(State& state, State const& other, std::string_view bytes) {
    { other.save() } -> std::convertible_to<std::string>;
    state.load(bytes);
};

/// `carry` writes a state, or reads it into one that has just been started.
struct state_bytes {
    static void carry(state_channel& channel, exact_sum& sum) {
        channel.word(sum.high_);
        channel.word(sum.low_);
        if (channel.count(sum.rest_ ? 1 : 0) != 0) channel.word(sum.rest());
    }

    static void carry(state_channel& channel, counter& state) { channel.word(state); }

    template <class T>
    static void carry(state_channel& channel, sum_state<T>& state) {
        if constexpr (std::floating_point<T>) carry(channel, state.total_);
        else channel.word(state);
    }

    template <class T>
    static void carry(state_channel& channel, mean_state<T>& state) {
        carry(channel, state.sum);
        channel.word(state.count);
    }

    template <class T>
    static void carry(state_channel& channel, stddev_state<T>& state) {
        carry(channel, state.sum);
        carry(channel, state.squares);
        channel.word(state.count);
    }

    template <class T, bool Greatest>
    static void carry(state_channel& channel, extreme_state<T, Greatest>& state) {
        channel.value(state.best);
    }

    template <class T, bool Last>
    static void carry(state_channel& channel, end_state<T, Last>& state) {
        channel.value(state.found);
        if (state.found) channel.position(state.found_at);
    }

    template <class T>
    static void carry(state_channel& channel, only_state<T>& state) {
        channel.value(state.found);
        channel.word(state.count);
    }

    template <class T>
    static void carry(state_channel& channel, quantile_state<T>& state) {
        channel.words(state.values);
    }

    static void carry(state_channel& channel, distinct_keys& state) {
        state.settle();
        std::vector<distinct_keys::block> blocks(state.short_.begin(), state.short_.end());
        channel.words(blocks);
        if (channel.is_reading()) state.short_.insert(blocks.begin(), blocks.end());
        auto next = state.long_.begin();
        for (std::size_t left = channel.count(state.long_.size()); left > 0; --left) {
            std::string key = channel.is_reading() ? std::string() : *next++;
            channel.words(key);
            if (channel.is_reading()) state.add_long(key);
        }
    }

    template <saves_itself State>
    static void carry(state_channel& channel, State& state) {
        std::string bytes = channel.is_reading() ? std::string() : std::string(std::as_const(state).save());
        channel.words(bytes);
        if (channel.is_reading()) state.load(std::string_view(bytes));
    }
};

/// `state_bytes::carry` for a state whose type is erased.
using state_carrier = void (*)(state_channel&, char* state);

/// Null if the state cannot leave its process.
template <class State>
state_carrier carrier_of() {
    if constexpr (requires(state_channel& channel, State& state) { state_bytes::carry(channel, state); })
        return [](state_channel& channel, char* state) {
            state_bytes::carry(channel, *std::launder(reinterpret_cast<State*>(state)));
        };
    else return nullptr;
}

} // namespace penstock::detail
