#pragma once

#include <penstock/engine/run_context.hpp>
#include <penstock/job/checkpoints/journal.hpp>
#include <penstock/job/checkpoints/options.hpp>
#include <penstock/job/checkpoints/stage_facts.hpp>
#include <penstock/job/checkpoints/terms.hpp>

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// One checkpoint of a run.
struct checkpoint_site {
    std::string path;
    /// For one that `every_stage` has added, its path without the extension; else empty.
    std::string stem;
    stage_range before{};   ///< The stages that it stands for. Its own number is their `end`.
    std::string obstacle{}; ///< Why it could not be resumed, as far as the plan shows.
    schema const* columns = nullptr;
    bool is_complete = false;
};

/// A checkpoint that a run can go on from.
struct resumption {
    std::shared_ptr<checkpoint_file const> file;
    checkpoint_terms terms;
};

/// Decides, for one run, which checkpoints are resumed, and records in the others what a later run must know. As an
/// output of the run it marks them as finished, after the files and databases and before any delivery.
class checkpoint_keeper final : public participant, public std::enable_shared_from_this<checkpoint_keeper> {
public:
    /// The keeper of a plain run, whose checkpoints only save rows.
    checkpoint_keeper() = default;
    explicit checkpoint_keeper(checkpoint_options wanted) : options(std::move(wanted)), journal_(new journal) {
        for (auto const& [name, value] : options.facts) now_.facts[name] = digest_of_fact(value);
        now_.facts["the program"] = digest_of_program();
        now_.facts["the folder for checkpoints"] = checksum(options.every_stage);
        for (std::string const& path : options.files) now_.files[path] = stamp_of_files(path);
    }

    checkpoint_options const options;
    /// By the number of their stage.
    std::map<std::size_t, checkpoint_site> sites;

    static std::shared_ptr<checkpoint_keeper> of(run_context& run) {
        return run.outputs.shared<checkpoint_keeper>(key, [] { return std::make_shared<checkpoint_keeper>(); });
    }

    /// Before anything of a watched run is built.
    void join(run_context& run) {
        run.outputs.shared<checkpoint_keeper>(key, [&] { return shared_from_this(); });
        run.books.tell(*journal_);
        of_stages_ = stage_facts::of(run);
        run.signals()->on_path = [weak = weak_from_this()](std::string const& path) {
            if (auto const self = weak.lock()) self->note_path(path);
        };
    }

    /// After all is built and before anything runs.
    void begin() {
        if (!options.resume) {
            for (auto const& [stage, site] : sites) record_fate(site.path, run_fate::set_aside);
        } else if (!refusal_.empty()) {
            if (!resumes_) refuse_run(refusal_);
            say(refusal_);
        } else if (!resumes_) {
            say("there is no checkpoint to resume from, so the run starts from the beginning");
        }
    }

    void say(std::string const& note) const {
        if (options.say) options.say(note);
        else fmt::print(stderr, "{}\n", note);
    }

    run_fate first_fate() const { return journal_ ? run_fate::unfinished : run_fate::set_aside; }

    /// While the run is built: what is saved at `site`, if the run is to go on from there. Throws if it must not.
    std::optional<resumption> find_resumption(checkpoint_site const& site, ledger const& books) {
        if (!options.resume || ::access(site.path.c_str(), F_OK) != 0) return std::nullopt;
        auto file = std::make_shared<checkpoint_file const>(site.path);
        if (file->fate == run_fate::set_aside || file->terms.size == 0) return std::nullopt;
        if (file->fate == run_fate::finished) refuse_run(refusal(site, "its run has finished"));
        arena memory;
        checkpoint_terms saved = checkpoint_terms::read(file->read(file->terms, memory));
        if (std::string const changes = saved.changes(terms_of(site, books)); !changes.empty())
            refuse_run(refusal(site, "since it was saved, this has changed: " + changes));
        if (!saved.obstacle.empty()) {
            refusal_ = refusal(site, saved.obstacle);
            return std::nullopt;
        }
        for (std::size_t i = 0; i < saved.stages.size(); ++i)
            if (saved.stages[i].bad > 0 && books.policies()[saved.first_stage + i] == on_bad_row::stop)
                refuse_run(refusal(
                    site, fmt::format("{} had bad rows, and this run stops at the first", saved.stages[i].name)));
        resumes_ = true;
        journal_->close(site.before);
        now_.files.insert(saved.files.begin(), saved.files.end());
        return resumption{std::move(file), std::move(saved)};
    }

    /// In place of running the stages before `site`.
    void restore(checkpoint_site const& site, resumption const& from, ledger& books) {
        if (std::ranges::any_of(restored_, [&](stage_range range) { return range.has(site.before.end); })) return;
        restored_.push_back(site.before);
        say("resuming from " + site.path);
        journal_->replay(*from.file, site.before.first, from.terms.stages, books);
    }

    /// After the last rows of a checkpoint.
    void add_terms(checkpoint_site const& site, ledger const& books, checkpoint_writer& out) {
        if (!journal_) return;
        journal_->copy_to(out, site.before);
        encoder block;
        terms_of(site, books).write(block);
        out.add(block_tag::terms, block.bytes.text());
    }

    std::string name() const override { return "checkpoints"; }
    rank order() const override { return rank::delivery; }
    bool is_helper() const override { return true; }
    void prepare() override {}
    void commit() override {
        if (journal_)
            for (auto const& [stage, site] : sites) record_fate(site.path, run_fate::finished);
    }

private:
    static constexpr char const* key = "checkpoints";

    static std::string refusal(checkpoint_site const& site, std::string_view why) {
        return fmt::format("cannot resume from {}: {}", site.path, why);
    }

    [[noreturn]] static void refuse_run(std::string_view message) {
        fail(cause::usage, "{}; to start again, run without resuming", message);
    }

    void note_path(std::string const& path) {
        std::uint64_t const stamp = stamp_of_files(path);
        struct stat status{};
        bool const is_stream = ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
        std::scoped_lock const lock(mutex_);
        now_.files.try_emplace(path, stamp);
        if (is_stream) now_.obstacle = fmt::format("{} is a pipe or device, so a change could not be seen", path);
    }

    checkpoint_terms terms_of(checkpoint_site const& site, ledger const& books) {
        std::vector<stage_count> const counts = books.counts().stages;
        std::scoped_lock const lock(mutex_);
        checkpoint_terms made = now_;
        if (!site.obstacle.empty()) made.obstacle = site.obstacle;
        for (stage_facts::fact const& each : of_stages_->all)
            if (each.stage < site.before.end) made.facts[each.name] = digest_of_fact(each.value, made.facts[each.name]);
        made.first_stage = site.before.first;
        for (std::size_t i = site.before.first; i < site.before.end; ++i)
            made.stages.emplace_back(counts[i]).name = books.name_of(i);
        return made;
    }

    std::unique_ptr<journal> journal_;             ///< Null in a plain run.
    std::shared_ptr<stage_facts const> of_stages_; ///< Likewise.
    std::mutex mutex_;
    checkpoint_terms now_;
    bool resumes_ = false;
    std::string refusal_;
    std::vector<stage_range> restored_;
};

} // namespace penstock::detail
