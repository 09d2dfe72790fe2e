#pragma once

#include <penstock/engine/stream.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// What the stages of a run were loaded with that neither the program nor their names show, such as the text of a
/// template. A checkpoint that comes after them is resumed only if it is all as it was.
struct stage_facts final : participant {
    struct fact {
        std::size_t stage;
        std::string name; ///< As a refusal shows it.
        std::string value;
    };

    std::vector<fact> all;

    static std::shared_ptr<stage_facts> of(run_context& run) {
        return run.outputs.shared<stage_facts>("facts of stages", [] { return std::make_shared<stage_facts>(); });
    }

    std::string name() const override { return "facts of stages"; }
    bool is_helper() const override { return true; }
    void prepare() override {}
    void commit() override {}
};

/// While a run is built, for the stage that `flow` has just been given.
inline void note_stage_fact(stream const& flow, run_context& run, std::string name, std::string value) {
    stage_facts::of(run)->all.push_back({flow.last_stage, std::move(name), std::move(value)});
}

} // namespace penstock::detail
