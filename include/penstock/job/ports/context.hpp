#pragma once

#include <penstock/job/adapters/endpoint.hpp>
#include <penstock/job/plugins/hook.hpp>
#include <penstock/job/ports/declarations.hpp>
#include <penstock/job/ports/output_steps.hpp>
#include <penstock/job/rules/stage.hpp>
#include <penstock/job/stepwise.hpp>
#include <penstock/job/unknown.hpp>
#include <penstock/stages/extract.hpp>
#include <penstock/stages/write.hpp>

#include <any>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {

class job_context;

namespace detail {

/// The value under a label or name.
template <class Map>
auto& declared(Map& all, std::string const& key, std::string_view what) {
    if (auto const found = all.find(key); found != all.end()) return found->second;
    std::vector<std::string> keys;
    keys.reserve(all.size());
    for (auto const& each : all) keys.push_back(each.first);
    refuse_unknown(what, key, keys);
}

/// What the ports and parameters of a job stand for in one run.
struct job_wiring {
    std::map<std::string, endpoint> inputs;
    std::map<std::string, endpoint> outputs;
    std::map<std::string, std::any> params;
    std::size_t preview = 0;
    logger log;
    penstock::plugins plugins;
    std::map<std::string, text_rules> rules;
    /// The rows of each input that the pipeline has asked for. Its users share them, since it may be a pipe.
    std::map<std::string, plan> read;
    /// The columns that the pipeline gives to each output, as far as it has been built.
    std::map<std::string, schema const*> written;
    /// Stages may refer to what it has captured.
    std::function<task(job_context const&)> definition;
};

template <class Row>
struct output_stage : planned_stage {
    std::shared_ptr<job_context const> context;
    std::string label;

    static constexpr bool is_sink = true;
    static constexpr bool takes_any = std::is_same_v<Row, untyped>;
    template <class In>
    using output = unless_fault<written, as_table<In>, fit<In, std::conditional_t<takes_any, In, Row>>>;

    template <class In>
    plan attach() const;
};

} // namespace detail

/// What the code that builds a job's pipeline gets. It lasts as long as that pipeline, so stages may refer to it.
class job_context : public std::enable_shared_from_this<job_context> {
public:
    explicit job_context(detail::job_wiring wiring) : wiring_(std::move(wiring)) {}

    /// The rows of an input. Keep them in an `auto`, or later stages cannot be saved one by one.
    template <class Row>
    stepwise_pipeline<Row> read(input_port<Row> const& port) const {
        return stepwise_pipeline<Row>(input_plan(port.label, schema_of<Row>()));
    }

    /// Ends a pipeline or a branch in an output, which gets the columns that it declares, in their order.
    template <class Row>
    auto write(output_port<Row> const& port) const {
        return chain(detail::output_stage<Row>{{}, shared_from_this(), port.label});
    }

    /// The run's log.
    logger const& log() const { return wiring_.log; }

    /// The configured plug-ins, for `hook`.
    penstock::plugins const& plugins() const { return wiring_.plugins; }

    /// The value of a parameter.
    template <class T>
    T const& operator[](job_parameter<T> const& wanted) const {
        return std::any_cast<T const&>(detail::declared(wiring_.params, wanted.name, "parameter"));
    }

private:
    friend class job;
    template <class Row>
    friend struct detail::output_stage;

    detail::plan input_plan(std::string const& label, schema const& columns) const {
        if (wiring_.read.contains(label)) return wiring_.read.at(label);
        detail::plan rows = detail::extract_plan(detail::declared(wiring_.inputs, label, "input"), columns);
        if (wiring_.rules.contains(label)) rows = rows + detail::text_rules_plan(wiring_.rules.at(label), columns);
        return wiring_.read[label] = rows;
    }

    detail::plan output_plan(std::string const& label, schema const& has, schema const& wants) const {
        using namespace detail;
        endpoint const& target = declared(wiring_.outputs, label, "output");
        wiring_.written[label] = &wants;
        std::string const name = "write " + target.describe();
        plan const writing = sink_plan({name, target, target.bad_rows()}, wants);
        auto const build = [limit = wiring_.preview, writing, label, &wants](stream& flow, run_context& run) {
            if (run.is_trial && limit > 0) add_preview(flow, run, label, wants, limit);
            else writing.build(flow, run);
        };
        return arrangement_plan(has, wants) + plan(name, "parallel", build);
    }

    mutable detail::job_wiring wiring_;
};

template <class Row>
template <class In>
detail::plan detail::output_stage<Row>::attach() const {
    return context->output_plan(label, schema_of<In>(), schema_of<std::conditional_t<takes_any, In, Row>>());
}

} // namespace penstock
