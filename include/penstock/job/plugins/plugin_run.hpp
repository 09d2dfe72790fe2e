#pragma once

#include <penstock/job/checkpoints/stage_facts.hpp>
#include <penstock/job/plugins/plugin.hpp>

#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

namespace penstock::detail {

/// A failure of a plug-in as a whole, which no setting turns into a bad row.
struct plugin_breakdown : error {
    using error::error;
};

/// What classes and scripts share during a run: the config, the check of their columns, and what a failure leads to.
class plugin_run {
public:
    plugin_run(plugin_entry const& from, logger const& all, schema const& rows)
        : entry(from), log(all.for_stage(from.shown())), config(from, log), rows_(rows) {}
    plugin_run(plugin_run const&) = delete;
    plugin_run& operator=(plugin_run const&) = delete;

    /// Runs a part of the plug-in's own code that concerns no item. A failure gets its name and loses its secrets.
    template <class Action>
    void guarded(std::string const& where, cause usual, Action const& action) const {
        try {
            action();
        } catch (...) {
            error const problem = caught(usual);
            fail(problem.why(), "{}{}{}", where, where.empty() ? "" : ": ", problem.what());
        }
    }

    /// Once the plug-in has declared its keys and columns: checks them, and adds its stage.
    void join(stream& flow, run_context& run) {
        config.check_all_taken();
        auto const bind = [this](row_shape shape) {
            try {
                return item_layout(entry, declared, std::move(shape));
            } catch (error const& problem) {
                // The names of its columns may come from its config.
                throw error(problem.why(), log.without_secrets(problem.what()));
            }
        };
        binding_ = std::make_unique<shape_binding<item_layout>>(rows_, labels_at_end(flow, rows_), bind);
        flow.add_stage(run, entry.shown());
        note_stage_fact(flow, run, "the config of " + entry.shown(), config.json());
        log.debug("loaded at {}", excerpt(entry.stage));
    }

    /// Of the rows that it gives, if they are known before the first.
    shared_labels labels() const {
        item_layout const* const layout = binding_->get();
        return layout != nullptr ? layout->labels : nullptr;
    }

    /// Null only if the morsel has no rows.
    item_layout const* layout_for(morsel const& piece) const { return binding_->settle(piece); }

    /// Replaces the morsel's rows with those that `work(item_cells&)` emits for each.
    template <class Work>
    void for_each_item(morsel& piece, Work const& work) const {
        item_layout const* const layout = layout_for(piece);
        piece.labels = layout != nullptr ? layout->labels : nullptr;
        if (layout == nullptr) return;
        item_cells each(*layout, piece, log);
        remake_rows(piece, rows_.size(), [&](cell const* row) {
            each.load(row);
            std::size_t const emitted = piece.spare.size();
            try {
                each.convert_needed();
                work(each);
                return true;
            } catch (...) {
                piece.spare.resize(emitted);
                return report(piece, row);
            }
        });
    }

    plugin_entry const& entry;
    logger const log;
    plugin_config config;
    plugin_columns declared;

private:
    /// The exception in flight. It is not nested, since its text may hold a secret.
    error caught(cause usual) const {
        auto const named = [&](char const* text) {
            return fmt::format("{}: {}", entry.shown(), log.without_secrets(text));
        };
        try {
            throw;
        } catch (std::bad_alloc const&) {
            throw;
        } catch (error const& problem) {
            return {problem.why(), named(problem.what())};
        } catch (std::exception const& problem) {
            return {usual, named(problem.what())};
        } catch (...) {
            return {usual, named("it threw something that is no std::exception")};
        }
    }

    /// Deals with the exception in flight. False if the run stops here.
    bool report(morsel& piece, cell const* row) const {
        error const problem = caught(cause::data);
        std::string column;
        bool is_bad_row = entry.makes_bad_rows && problem.why() != cause::usage;
        try {
            throw;
        } catch (item_failure const& found) {
            column = found.column;
        } catch (plugin_breakdown const&) {
            is_bad_row = false;
        } catch (...) { // NOLINT(bugprone-empty-catch): `problem` says all there is
        }
        std::string const rule = entry.shown();
        failure const what{column, rule, {}, problem.what()};
        if (!is_bad_row) throw error(problem.why(), describe_failures({&what, 1}));
        return piece.reject(piece.current, {&what, 1},
                            piece.wants_row_text() ? log.without_secrets(text_of_row(row, rows_)) : "");
    }

    schema const& rows_;
    std::unique_ptr<shape_binding<item_layout>> binding_;
};

/// Adds a plug-in in C++ to `flow`, whose rows are of `rows`.
inline void add_class_plugin(stream& flow, run_context& run, plugin_entry const& entry, plugin_class const& kind,
                             logger const& log, schema const& rows) {
    auto const host = std::make_shared<plugin_run>(entry, log, rows);
    std::shared_ptr<plugin> guest;
    host->guarded(entry.where, cause::usage, [&] {
        plugin_setup setup{host->log, host->config, host->declared};
        guest = kind.make(setup);
    });
    host->join(flow, run);
    flow.add_step(step_mode::user_code, labelled_step{host->labels(), [host, guest](morsel& piece) {
                                                          host->for_each_item(piece, [&](item_cells& cells) {
                                                              item each(cells);
                                                              guest->process(each, {});
                                                          });
                                                      }});
    flow.at_end.emplace_back([host, guest] { host->guarded({}, cause::data, [&] { guest->finish(); }); });
}

} // namespace penstock::detail
