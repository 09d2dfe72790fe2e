#pragma once

#include <penstock/connectors/script/command_line.hpp>
#include <penstock/connectors/script/documents.hpp>
#include <penstock/connectors/script/endpoint.hpp>
#include <penstock/connectors/script/job.hpp>
#include <penstock/connectors/script/output.hpp>
#include <penstock/io/standard_streams.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A script as a source or a sink, during a run.
namespace penstock::detail {

/// Keeps the documents on disk, and gives them to the script once files and databases have committed.
class script_delivery final : public document_target, public participant {
public:
    script_delivery(script_terms terms, cancellation stop) : terms_(std::move(terms)), stop_(std::move(stop)) {}

    std::string name() const override { return terms_.name; }
    rank order() const override { return rank::delivery; }

    void write(std::string_view bytes) override {
        file_.write(bytes);
        size_ += bytes.size();
    }
    void end_document(std::string const& name) override { documents_.push_back({name, size_}); }

    void prepare() override {}

    void commit() override {
        command_line const line(terms_.program);
        if (documents_.size() == 1) {
            script_job only(launch_as(documents_[0].name, line, terms_.options), std::move(file_));
            return show(only);
        }
        auto const all = std::move(file_).reader();
        std::deque<script_job> jobs;
        std::uint64_t start = 0;
        for (document const& each : documents_) {
            scratch_file part;
            copy(*all, std::exchange(start, each.end), each.end, part);
            jobs.emplace_back(launch_as(each.name, line, terms_.options), std::move(part));
            for (; jobs.size() >= terms_.options.workers; jobs.pop_front()) show(jobs.front());
        }
        for (script_job& job : jobs) show(job);
    }

private:
    struct document {
        std::string name;
        std::uint64_t end;
    };

    template <class Target>
    static void copy(byte_reader const& from, std::uint64_t start, std::uint64_t end, Target& to) {
        for (buffer<char> block; start < end; start += block.size()) {
            block.resize(std::min<std::uint64_t>(end - start, 1 << 17));
            from.read_at(block.data(), block.size(), start);
            to.write(block.text());
        }
    }

    /// Waits for a job, and passes on what it has printed.
    void show(script_job& job) const {
        while (!job.is_done()) stop_.check();
        input const printed = job.output();
        transaction none;
        if (std::uint64_t const size = printed.bytes->size().value_or(0); size > 0)
            copy(*printed.bytes, 0, size, *place(standard_output).write({none}));
    }

    script_terms terms_;
    cancellation stop_;
    scratch_file file_;
    std::uint64_t size_ = 0;
    std::vector<document> documents_;
};

template <class>
place output_of_script(script_terms const& terms) {
    struct running {
        command_line line;
        process child;

        running(script_terms const& what, descriptor const& input)
            : line(what.program), child(launch_as(what.name, line, what.options), input) {}
    };
    return output_place(terms.name, [terms](cancellation const& stop) {
        descriptor const nothing = pipe_ends(terms.name).reading;
        auto const script = std::make_shared<running>(terms, nothing);
        return single_output(terms.name, [script, stop](char* into, std::size_t most) {
            return script->child.read(into, most, [&](bool) { stop.check(); });
        });
    });
}

template <class>
std::unique_ptr<writer> open_script_sink(script_terms const& terms, write_context const& run) {
    auto const delivery = std::make_shared<script_delivery>(terms, run.outputs.stop());
    run.outputs.add(delivery);
    return write_documents(terms, delivery);
}

} // namespace penstock::detail
