#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace penstock {

/// What `run_with_checkpoints` does beyond a plain run.
struct checkpoint_options {
    /// Key columns. With `every_stage`, the difference that each stage made to the rows is written beside them.
    std::vector<std::string> differences_by{};
    /// A folder for a checkpoint and a readable copy after each stage of a `stepwise` pipeline; empty for none.
    std::string every_stage{};
    /// What must be as it was for a run to resume, under the name that a refusal shows. Only digests are stored.
    std::map<std::string, std::string> facts{};
    /// Paths or patterns that must be unchanged too, beyond the files that were read before the checkpoint.
    std::vector<std::string> files{};
    bool resume = false;
    /// Takes notes of one line, such as where a run resumes. If there is none, they go to standard error.
    std::function<void(std::string const&)> say{};
};

} // namespace penstock
