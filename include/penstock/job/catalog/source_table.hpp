#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/job/catalog/settings.hpp>
#include <penstock/job/rules/rule_set.hpp>
#include <penstock/stages/write.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

class catalog;

namespace detail {

struct table_state {
    std::string name;
    std::string about{};
    std::shared_ptr<column_labels const> columns;
    std::function<plan(settings const&)> read;
    std::shared_ptr<settings const> of_catalog;
    settings of_type{};
    settings of_instance{};
    std::set<std::string> setting_names{};
    rule_set rules{};
    std::atomic<bool> has_been_read = false;
};

} // namespace detail

/// A table of a catalog, whatever its C++ type. Copies are the same table.
class source_table {
public:
    std::string const& name() const { return state_->name; }
    std::string const& about() const { return state_->about; }
    /// Its columns. Nothing is opened, and no setting is needed.
    schema const& fields() const { return *state_->columns; }

    /// The settings that its type needs or has a value for, in alphabetical order.
    std::vector<std::string> setting_names() const {
        return {state_->setting_names.begin(), state_->setting_names.end()};
    }

    setting_origin origin_of(std::string const& setting) const {
        require_setting(setting);
        if (state_->of_instance.has(setting)) return setting_origin::instance;
        if (state_->of_type.has(setting)) return setting_origin::type;
        return state_->of_catalog->has(setting) ? setting_origin::catalog : setting_origin::missing;
    }

    /// Gives this table its own value of a setting.
    void set(std::string const& setting, std::string value) const {
        require_setting(setting);
        state_->of_instance.set(setting, std::move(value));
    }

    /// Checks the rules against the fields, and adds them. It is an error once the table's rows have been asked for.
    void add_rules(text_rules const& rules) const { add({{}, rules}); }
    void add_rules(std::string text) const { add_rules(text_rules(std::move(text))); }

    /// The rows that pass its rules, with each field as a run-time column of its declared type.
    pipeline<untyped> rows() const {
        auto const wrap = [labels = state_->columns](detail::stream& flow, detail::run_context&) {
            flow.add_step(detail::step_mode::parallel, [labels](morsel& piece) {
                piece.labels = labels;
                detail::wrap_in_groups(piece, piece.local<batch>(labels.get()));
            });
        };
        return pipeline<untyped>(checked_rows() + detail::plan(detail::plan_node{{}, wrap}));
    }

    /// The task that writes those rows to `target`.
    template <sink Sink>
    task load(Sink const& target) const {
        auto const writing = penstock::write(target);
        return task(checked_rows() + detail::sink_plan(boost::hana::at_c<0>(writing.stages).terms, fields()));
    }

protected:
    friend catalog;

    explicit source_table(std::shared_ptr<detail::table_state> state) : state_(std::move(state)) {}

    void add(detail::rule_set const& more) const {
        if (state_->has_been_read)
            detail::fail(cause::usage, "the table {} is already being read, so it takes no more rules: add them first",
                         detail::excerpt(name()));
        more.written.check(fields());
        for (detail::erased_rule const& each : more.compiled) state_->rules.compiled.push_back(each);
        state_->rules.written += more.written;
    }

    detail::plan checked_rows() const {
        require_settings({*this});
        settings given;
        for (settings const* const level :
             {state_->of_catalog.get(), &std::as_const(state_->of_type), &std::as_const(state_->of_instance)})
            for (std::string const& setting : state_->setting_names)
                if (level->has(setting)) given.set(setting, (*level)[setting]);
        // The pipeline may refer to the table's object and to its settings, and may outlive the catalog.
        auto const kept = std::make_shared<settings const>(std::move(given));
        detail::plan whole =
            state_->read(*kept) + detail::plan(detail::plan_node{{}, [state = state_, kept](auto&, auto&) {}});
        state_->has_been_read = true;
        return state_->rules.empty() ? whole : whole + detail::rule_set_plan(state_->rules, fields(), {}, name());
    }

private:
    void require_setting(std::string const& setting) const {
        if (!state_->setting_names.contains(setting))
            detail::refuse_unknown(fmt::format("setting of the table {} named", name()), setting, setting_names());
    }

    /// One error for all the settings that any of the tables lacks.
    static void require_settings(std::vector<source_table> const& tables) {
        std::string lacks;
        for (source_table const& table : tables) {
            std::string names;
            for (std::string const& setting : table.state_->setting_names)
                if (table.origin_of(setting) == setting_origin::missing) detail::add_to_list(names, setting);
            if (!names.empty()) detail::add_to_list(lacks, fmt::format("{} needs {}", table.name(), names), "; ");
        }
        if (!lacks.empty()) detail::fail(cause::usage, "settings are missing: {}", lacks);
    }

    std::shared_ptr<detail::table_state> state_;
};

} // namespace penstock
