#pragma once

#include <penstock/engine/held_rows.hpp>
#include <penstock/engine/stream.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace penstock::detail {

/// Finds the pipelines of a run that start with the same nodes, and builds those nodes once.
class reuse_table {
public:
    reuse_table(plan const& whole, run_context& run) : run_(run) { count(whole); }

    /// What `run_context::reuse` does.
    std::size_t operator()(plan const& whole, stream& flow) {
        std::vector<prefix*> path;
        for (prefix* at = &root_; auto const& node : whole.nodes()) {
            auto const found = at->longer.find(node.get());
            if (found == at->longer.end()) break;
            path.push_back(at = found->second.get());
        }
        return build_shared(whole, path, 0, flow);
    }

private:
    /// The first nodes of one pipeline or more.
    struct prefix {
        std::size_t uses = 0;
        std::map<plan_node const*, std::unique_ptr<prefix>> longer;
        std::shared_ptr<held_rows> rows;
        std::shared_ptr<stream> maker;
        std::string name;
    };

    void count(plan const& whole) {
        for (prefix* at = &root_; auto const& node : whole.nodes()) {
            std::unique_ptr<prefix>& next = at->longer[node.get()];
            if (!next) next = std::make_unique<prefix>();
            at = next.get();
            if (++at->uses == 1)
                for (plan const& input : node->inputs) count(input);
        }
    }

    /// Makes `flow` the rows of the longest prefix on `path` that is shared, and has more than `uses` uses.
    std::size_t build_shared(plan const& whole, std::span<prefix* const> path, std::size_t uses, stream& flow) {
        while (!path.empty() && path.back()->uses <= std::max<std::size_t>(uses, 1)) path = path.first(path.size() - 1);
        if (path.empty()) return 0;
        prefix& shared = *path.back();
        if (!shared.rows) {
            shared.maker = std::make_shared<stream>();
            for (std::size_t i = build_shared(whole, path, shared.uses, *shared.maker); i < path.size(); ++i)
                whole.nodes()[i]->build(*shared.maker, run_);
            shared.rows = std::make_shared<held_rows>(run_);
            shared.rows->fill_from(*shared.maker);
            shared.name = "result of " + run_.books.name_of(shared.maker->last_stage);
        }
        flow.before.push_back(shared.maker);
        run_.books.add_input(flow.add_stage(run_, shared.name, {}, stage_role::junction), shared.maker->last_stage);
        shared.rows->feed(flow);
        return path.size();
    }

    run_context& run_;
    prefix root_;
};

/// Builds the plan of a whole run.
inline void build_run(plan const& whole, stream& flow, run_context& run) {
    run.reuse = [table = std::make_shared<reuse_table>(whole, run)](plan const& some, stream& into) {
        return (*table)(some, into);
    };
    whole.build(flow, run);
    run.reuse = {};
}

} // namespace penstock::detail
