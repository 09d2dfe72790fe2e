#pragma once

#include <penstock/engine/attach.hpp>
#include <penstock/engine/fusion.hpp>
#include <penstock/engine/range_source.hpp>

#include <concepts>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

// Stages that are called on one element.
namespace penstock::detail {

template <class T, yields Count>
using call_result = std::conditional_t<Count == yields::one, T,
                                       std::conditional_t<Count == yields::many, std::vector<T>, std::optional<T>>>;

/// Adds the elements of a call to `found`, which is the caller's, so that they need not be moved to return them.
template <class Out, yields Count>
struct collecting_end {
    using found_type = std::conditional_t<Count == yields::many, std::vector<Out>, std::optional<Out>>;
    found_type& found;

    template <class T>
    void take(borrowed<T> const& element, morsel&) {
        // To move a short string is to copy it again, so a row is filled where it stays.
        if constexpr (!record<Out> || !std::semiregular<Out>) add(codec<T>::own(element));
        else if constexpr (Count == yields::many) detail::assign(found.emplace_back(), element);
        else detail::assign(found.emplace(), element);
    }
    void add(Out&& element) {
        if constexpr (Count == yields::many) found.push_back(std::move(element));
        else found.emplace(std::move(element));
    }
};

/// The result of a call, from what `fill(end)` adds to a `collecting_end`.
template <class Out, yields Count, class Fill>
call_result<Out, Count> collect(Fill fill) {
    typename collecting_end<Out, Count>::found_type found;
    collecting_end<Out, Count> end{found};
    fill(end);
    if constexpr (Count != yields::one) return found;
    else if (found) return std::move(*found);
    else fail(cause::data, "the fragment dropped the element as a bad row");
}

/// The morsel of one call. To make one takes longer than most calls do, so each thread keeps one between its calls.
class call_morsel {
public:
    call_morsel() : piece_(idle_ != nullptr ? std::exchange(idle_, nullptr) : make()) {}
    call_morsel(call_morsel const&) = delete;
    call_morsel& operator=(call_morsel const&) = delete;
    ~call_morsel() {
        if (own_) return;
        piece_->memory.clear();
        piece_->incidents.clear();
        piece_->halt.reset();
        idle_ = piece_;
    }

    morsel& get() const { return *piece_; }

private:
    struct kept {
        morsel piece;

        ~kept() { idle_ = nullptr; }
    };

    /// A call within a call, or one while the thread ends, gets a morsel of its own.
    [[gnu::noinline]] morsel* make() {
        if (std::exchange(has_kept_, true)) return (own_ = std::make_unique<morsel>()).get();
        thread_local kept first;
        return &first.piece;
    }

    static inline thread_local morsel* idle_ = nullptr;
    static inline thread_local bool has_kept_ = false;

    std::unique_ptr<morsel> own_;
    morsel* piece_;
};

/// A stage's own policy is applied by a run.
template <class... Stages>
bool need_a_run(Stages const&... stages) {
    return (own_policy(stages).has_value() || ...);
}

/// Pushes one element through row stages that do not need a run.
template <yields Count, class In, class... Stages>
auto call_directly(In const& element, Stages const&... stages) {
    using out = outcome_of<owned<In>, Stages...>;
    return detail::collect<out, Count>([&](collecting_end<out, Count>& end) {
        call_morsel const held;
        morsel& piece = held.get();
        fused<owned<In>, collecting_end<out, Count>, Stages...> direct(stages...);
        direct.enter(piece, 0, end);
        direct.push(lend<owned<In>>(element));
        if (!piece.halt) direct.flush();
        if (piece.halt) std::rethrow_exception(piece.halt->problem);
    });
}

/// Runs stages that are known to fit on one element.
template <yields Count, class In, class... Stages>
auto call_stages(In const& element, Stages const&... stages) {
    using out = outcome_of<owned<In>, Stages...>;
    if constexpr (std::is_same_v<out, written>) {
        return detail::attach(read_range(std::span(&element, 1)), stages...).run();
    } else if constexpr (!((planned<Stages> || requires { stages.bad_rows(); }) || ...)) {
        return detail::call_directly<Count>(element, stages...);
    } else {
        if constexpr (!(planned<Stages> || ...))
            if (!detail::need_a_run(stages...)) return detail::call_directly<Count>(element, stages...);
        auto const alone = read_range(std::span(&element, 1), true);
        return detail::collect<out, Count>([&](collecting_end<out, Count>& end) {
            for (out const& each : detail::attach(alone, stages...)) end.add(out(each));
        });
    }
}

} // namespace penstock::detail
