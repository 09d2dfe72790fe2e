#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/job/checkpoints/keeper.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

// A checkpoint ends one stream in its file, and the next stream reads that file. A resumed run is built just the
// same, so that its stages have the same numbers, but the first stream is left out.
namespace penstock::detail {

/// How a printed plan shows a checkpoint.
inline constexpr std::string_view checkpoint_mode = "saving";

inline std::string checkpoint_name(std::string_view path) { return fmt::format("checkpoint({})", path); }

/// Writes the rows of a stream as a checkpoint, and commits it apart from the run.
class checkpoint_saver {
public:
    checkpoint_saver(checkpoint_site const& site, schema const& columns, run_fate fate, transaction const& outputs)
        : path_(site.path), columns_(columns), own_(&outputs), out_(site.path, own_, fate) {
        out_.add_columns(columns);
        if (!site.stem.empty()) readable_ = create_file(site.stem + ".jsonl", own_, true);
    }

    checkpoint_writer& out() { return out_; }

    void encode(morsel& piece) const {
        auto& made = piece.local<encoded>(this);
        made.block.encode(piece, piece.origin);
        made.lines.clear();
        for (std::size_t row = 0; readable_ && row < piece.rows.size(); ++row) {
            append_json_object(made.lines, piece.rows[row], columns_);
            made.lines.push_back('\n');
        }
    }

    void append(morsel& piece) {
        // A table without rows still has its run-time columns.
        if (piece.rows.empty() && (has_blocks_ || !piece.labels)) return;
        has_blocks_ = true;
        auto const& made = piece.local<encoded>(this);
        made.block.append_to(out_);
        if (readable_) readable_->write(made.lines.text());
    }

    std::shared_ptr<checkpoint_file const> commit() {
        std::uint64_t const sum = out_.finish();
        own_.prepare();
        own_.commit();
        auto saved = std::make_shared<checkpoint_file const>(path_);
        if (saved->sum != sum) fail(cause::outside, "{}: another run has replaced the checkpoint", path_);
        return saved;
    }

private:
    struct encoded {
        row_encoder block;
        buffer<char> lines;
    };

    std::string path_;
    schema const& columns_;
    transaction own_;
    checkpoint_writer out_;
    std::shared_ptr<byte_writer> readable_;
    bool has_blocks_ = false;
};

/// The first stage of the pipeline that ends at `stage`. A pipeline that is used twice belongs to its first user.
inline std::size_t first_stage_of(std::vector<stage_state> const& stages, std::size_t stage) {
    while (!stages[stage].inputs.empty()) {
        std::size_t const input = stages[stage].inputs[0];
        for (std::size_t other = input + 1; stages[stage].role == stage_role::junction && other < stage; ++other)
            if (stages[other].role == stage_role::junction && stages[other].inputs[0] == input) return stage;
        stage = input;
    }
    return stage;
}

inline bool is_in_branch(stream const& flow) {
    return !flow.claim || std::ranges::any_of(flow.before, [](auto const& earlier) { return is_in_branch(*earlier); });
}

/// Why the stages of `before`, which end in `maker`, could not be left out of a run; empty if they could.
inline std::string obstacle_to_resuming(stream const& maker, stage_range before, ledger const& books) {
    if (is_in_branch(maker)) return "it is in a branch, so the other branches would get no rows";
    if (books.accumulates_rejects()) return "an incremental stage comes before it, and its cursor would not move";
    std::vector<stage_state> const stages = books.state().stages;
    for (std::size_t i = before.first; i < before.end; ++i)
        if (stages[i].role == stage_role::sink)
            return fmt::format("{} comes before it, and would get no rows", books.name_of(i));
    return {};
}

/// Whether a row was left out on the way to `stage` without being bad.
inline bool has_dropped_rows(run_state const& run, std::size_t stage) {
    for (; !run.stages[stage].inputs.empty(); stage = run.stages[stage].inputs[0])
        if (run.counts.stages[stage].dropped() > 0) return true;
    return false;
}

inline void add_checkpoint(stream& flow, run_context& run, checkpoint_site wanted, schema const& columns) {
    if (run.is_trial) {
        flow.add_stage(run, checkpoint_name(wanted.path));
        return flow.add_step(step_mode::parallel, [](morsel& piece) { piece.count_rows(); });
    }
    auto const keeper = checkpoint_keeper::of(run);
    auto maker = std::make_shared<stream>(std::exchange(flow, {}));
    std::size_t const stage = flow.add_stage(run, checkpoint_name(wanted.path), {}, stage_role::junction);
    run.books.add_input(stage, maker->last_stage);
    std::vector<stage_state> const stages = run.books.state().stages;
    flow.may_be_all_bad = maker->may_be_all_bad || stages[maker->first_stage].role == stage_role::stage;
    wanted.columns = &columns;
    wanted.before = {first_stage_of(stages, stage), stage};
    wanted.obstacle = obstacle_to_resuming(*maker, wanted.before, run.books);
    checkpoint_site& site = keeper->sites[stage] = std::move(wanted);

    auto const saver = std::make_shared<checkpoint_saver>(site, columns, keeper->first_fate(), run.outputs);
    auto const file = std::make_shared<std::shared_ptr<checkpoint_file const>>();
    if (auto found = keeper->find_resumption(site, run.books)) {
        site.is_complete = true;
        *file = found->file;
        maker = std::make_shared<stream>();
        maker->claim = claim_nothing;
        maker->first_stage = maker->last_stage = stage;
        maker->at_end.emplace_back(
            [keeper, &site, from = std::move(*found), &run] { keeper->restore(site, from, run.books); });
    } else {
        maker->steps.push_back({step_mode::parallel, stage, [saver](morsel& piece) { saver->encode(piece); }});
        maker->steps.push_back({step_mode::ordered, stage, [saver](morsel& piece) { saver->append(piece); }});
        maker->at_end.emplace_back([keeper, &site, saver, file, &run] {
            // A reader that was interrupted may have seemed to end.
            run.check_not_interrupted();
            keeper->add_terms(site, run.books, saver->out());
            *file = saver->commit();
            site.is_complete = true;
        });
    }
    flow.before.push_back(std::move(maker));
    read_from(flow, [file, stop = flow.stop] { return std::make_unique<checkpoint_reader>(*file, stop); });
    // A row that was filtered out is a record that was not bad, so not "every row of the input is bad" after it.
    flow.add_step(step_mode::parallel, [stage, &run](morsel& piece) {
        if (piece.last && has_dropped_rows(run.books.state(), stage)) piece.records = 1;
    });
}

/// Adds the checkpoint that `every_stage` asks for, if it does. `columns` is null if the rows cannot be saved.
inline void add_stage_checkpoint(stream& flow, run_context& run, schema const* columns) {
    auto const keeper = checkpoint_keeper::of(run);
    std::filesystem::path const folder = keeper->options.every_stage;
    if (folder.empty() || keeper->sites.contains(flow.last_stage)) return;
    std::string const name = run.books.name_of(flow.last_stage);
    if (columns == nullptr) return keeper->say(name + ": its rows are not saved, since they are not of cell types");
    std::error_code problem;
    if (std::filesystem::create_directories(folder, problem))
        std::filesystem::permissions(folder, std::filesystem::perms::owner_all, problem);
    if (problem) fail_system(folder.string(), "create", problem.value());
    std::string const word = name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-"));
    std::string const stem = folder / fmt::format("{:02}-{}", keeper->sites.size() + 1, word.empty() ? "stage" : word);
    add_checkpoint(flow, run, {stem + ".checkpoint", stem}, *columns);
}

} // namespace penstock::detail
