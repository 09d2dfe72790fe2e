#pragma once

#include <penstock/engine/fusion.hpp>
#include <penstock/engine/plan.hpp>

#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// A segment is a run of fused stages that is one step of a stream.
namespace penstock::detail {

/// Fused stages with their types erased. One thread uses it at a time.
struct segment {
    virtual ~segment() = default;
    /// Pushes the morsel's rows, with the output going to its spare batch.
    virtual flow push_rows(morsel& piece) = 0;
    virtual void enter(morsel& piece) = 0;
    virtual void flush() = 0;
    virtual void leave() = 0;
};

struct batch_end {
    template <class T>
    [[gnu::always_inline]] void take(borrowed<T> const& element, morsel& piece) {
        // The row is added only once it is whole, since storing a user's type may throw.
        cell* const cells = piece.spare.cells.room(width_of<T>);
        store_element<T>(element, cells, piece.memory);
        piece.spare.cells.end_at(cells + width_of<T>);
        piece.spare.records.push_back(piece.current);
    }
};

template <class Stage>
concept drops_only = Stage::only_drops;

/// The end of stages that only drop rows: a row that gets through is its input's cells, as they are.
struct passing_end {
    cell const* input = nullptr;

    template <class T>
    [[gnu::always_inline]] void take(borrowed<T> const&, morsel& piece) {
        std::memcpy(static_cast<void*>(piece.spare.cells.extend(width_of<T>)), input, width_of<T> * sizeof(cell));
        piece.spare.records.push_back(piece.current);
    }
};

template <class In, class... Stages>
class typed_segment final : public segment {
    static constexpr bool only_drops = (drops_only<Stages> && ...);
    static constexpr std::size_t lookahead = 12 * width_of<In>;
    using end = std::conditional_t<only_drops, passing_end, batch_end>;

public:
    explicit typed_segment(Stages const&... stages) : stages_(stages...) {}

    void enter(morsel& piece) override {
        piece.spare.reset(width_of<typename decltype(stages_)::output>);
        piece.spare.is_as_read = only_drops && piece.rows.is_as_read;
        stages_.enter(piece, piece.stage, end_);
    }
    void flush() override { stages_.flush(); }
    void leave() override { stages_.leave(); }

    flow push_rows(morsel& piece) override {
        cell const* cells = piece.rows.cells.data();
        for (std::uint32_t const record : piece.rows.records) {
            piece.current = record;
            if constexpr (requires { stages_.foresee(load_element<In>(cells)); })
                if (piece.rows.cells.end() - cells > static_cast<std::ptrdiff_t>(lookahead))
                    stages_.foresee(load_element<In>(cells + lookahead));
            if constexpr (only_drops) end_.input = cells;
            if (stages_.push(load_element<In>(cells)) == flow::stop) return flow::stop;
            cells += width_of<In>;
        }
        return flow::more;
    }

private:
    fused<In, end, Stages...> stages_;
    end end_;
};

using segment_factory = std::function<std::unique_ptr<segment>()>;

struct stage_terms {
    std::string name;
    std::optional<bad_row_policy> policy;
};

template <class = void>
plan segment_plan(std::vector<stage_terms> stages, bool ordered, segment_factory make);

template <std::size_t I, class In, class... Stages>
struct element_before {
    using type = In;
};
template <std::size_t I, class In, class Stage, class... Rest>
    requires(I > 0)
struct element_before<I, In, Stage, Rest...> : element_before<I - 1, output_of<Stage, In>, Rest...> {};

/// Stages that have been piped but not yet fused, since more may follow.
template <class In, class... Stages>
class pending {
public:
    pending()
        requires(sizeof...(Stages) == 0)
    = default;
    explicit pending(std::in_place_t, Stages const&... stages) : stages_(stages...) {}

    template <class Stage>
    pending<In, Stages..., Stage> then(Stage const& last) const {
        return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
            return pending<In, Stages..., Stage>(std::in_place, boost::hana::at_c<Is>(stages_)..., last);
        }(std::index_sequence_for<Stages...>{});
    }

    /// Up to three segments. All from the first ordered stage to the last are one, so that the user's
    /// callables see each row in turn.
    plan seal() const {
        constexpr auto ordered = ordered_span(std::index_sequence_for<Stages...>{});
        return slice<0>(false, std::make_index_sequence<ordered.first>{}) +
               slice<ordered.first>(true, std::make_index_sequence<ordered.second - ordered.first>{}) +
               slice<ordered.second>(false, std::make_index_sequence<sizeof...(Stages) - ordered.second>{});
    }

private:
    template <std::size_t I>
    using input_at = typename element_before<I, In, Stages...>::type;

    template <std::size_t... Is>
    static consteval std::pair<std::size_t, std::size_t> ordered_span(std::index_sequence<Is...>) {
        std::array<bool, sizeof...(Is)> const ordered = {(says_ordered<Stages>() || flushes<Stages, input_at<Is>>)...};
        std::size_t first = 0;
        std::size_t end = ordered.size();
        while (first < end && !ordered[first]) ++first;
        while (end > first && !ordered[end - 1]) --end;
        return {first, end};
    }

    template <std::size_t First, std::size_t... Is>
    plan slice([[maybe_unused]] bool ordered, std::index_sequence<Is...>) const {
        if constexpr (sizeof...(Is) == 0) return {};
        else return fuse<input_at<First>>(ordered, boost::hana::at_c<First + Is>(stages_)...);
    }

    template <class From, class... Some>
    static plan fuse(bool ordered, Some const&... stages) {
        return segment_plan({{description_of(stages), own_policy(stages)}...}, ordered, [stages...] {
            return std::unique_ptr<segment>(new typed_segment<From, Some...>(stages...));
        });
    }

    boost::hana::basic_tuple<Stages...> stages_;
};

} // namespace penstock::detail
