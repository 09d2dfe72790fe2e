#pragma once

#include <penstock/engine/stage.hpp>

#include <type_traits>

// Stages nested into one object, so that the compiler sees a row's whole way through them.
namespace penstock::detail {

struct no_state {};

template <class In, class Stage>
auto start_state(Stage const& part) {
    if constexpr (requires { part.template start<In>(); }) return part.template start<In>();
    else return no_state{};
}

template <class Stage, class In>
using state_of = decltype(start_state<In>(std::declval<Stage const&>()));

/// What a stage gets as `next`.
template <class In, class Out, class Rest>
class outlet : public stage_context {
public:
    using input = In;
    using output = Out;

    template <class... Stages>
    explicit outlet(std::in_place_t, Stages const&... stages) : rest_(stages...) {}

    /// Passes on an `Out`, owned or borrowed.
    template <class Element>
    [[gnu::always_inline]] flow operator()(Element const& element) {
        count_row();
        if (rest_.push(lend<Out>(element)) == flow::more) [[likely]]
            return flow::more;
        stopped_ = true;
        return flow::stop;
    }

private:
    template <class, class, class...>
    friend class fused;

    Rest rest_;
    bool stopped_ = false;
};

/// `Stages` in a row, which take `In` and give their output to an `End<Out>`.
template <class In, class End, class... Stages>
class fused {
public:
    using output = In;

    void enter(morsel& piece, std::size_t, End& end) {
        piece_ = &piece;
        end_ = &end;
    }
    void leave() {}
    void flush() {}
    [[gnu::always_inline]] flow push(borrowed<In> const& element) {
        end_->template take<In>(element, *piece_);
        return flow::more;
    }

private:
    morsel* piece_ = nullptr;
    End* end_ = nullptr;
};

struct discarding_end {
    template <class T>
    void take(borrowed<T> const&, morsel&) {}
};

template <class Stage, class In,
          class Next = outlet<In, output_of<Stage, In>, fused<output_of<Stage, In>, discarding_end>>>
concept flushes = requires(Stage const& part, Next& next) { part.flush(next); } ||
                  requires(Stage const& part, state_of<Stage, In>& state, Next& next) { part.flush(state, next); };

template <class In, class End, class Stage, class... Rest>
class fused<In, End, Stage, Rest...> {
    using rest = fused<output_of<Stage, In>, End, Rest...>;
    static constexpr bool has_state = !std::is_same_v<state_of<Stage, In>, no_state>;

public:
    using output = typename rest::output;

    explicit fused(Stage const& first, Rest const&... others)
        : stage_(first), state_(start_state<In>(stage_)), next_(std::in_place, others...) {}

    /// Starts on a morsel; `stage` is the number of the first stage.
    void enter(morsel& piece, std::size_t stage, End& end) {
        next_.enter(piece, stage);
        next_.rest_.enter(piece, stage + 1, end);
    }

    void leave() {
        next_.leave();
        next_.rest_.leave();
    }

    [[gnu::always_inline]] flow push(borrowed<In> const& element) {
        if constexpr (has_state) return std::as_const(stage_).push(element, state_, next_);
        else return std::as_const(stage_).push(element, next_);
    }

    void foresee(borrowed<In> const& element)
        requires requires(Stage const& part, arena& memory) { part.foresee(element, memory); }
    {
        std::as_const(stage_).foresee(element, next_.memory());
    }

    /// Flushes each stage whose output is still wanted.
    void flush() {
        if constexpr (flushes<Stage, In>) {
            if constexpr (has_state) {
                if (!next_.stopped_) std::as_const(stage_).flush(state_, next_);
            } else {
                if (!next_.stopped_) std::as_const(stage_).flush(next_);
            }
        }
        next_.rest_.flush();
    }

private:
    Stage stage_;
    state_of<Stage, In> state_;
    outlet<In, output_of<Stage, In>, rest> next_;
};

} // namespace penstock::detail
