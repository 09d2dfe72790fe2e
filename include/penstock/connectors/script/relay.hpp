#pragma once

#include <penstock/connectors/script/command_line.hpp>
#include <penstock/connectors/script/documents.hpp>
#include <penstock/connectors/script/feeder.hpp>
#include <penstock/connectors/script/job.hpp>
#include <penstock/connectors/script/output.hpp>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// A script as a stage during one run. The feeder's threads write to it, and the next stream's read from it.
class relay : public document_target {
public:
    explicit relay(script_terms const& terms) : terms_(terms) {}

    /// Starts the script and `upstream`, and gives what the script prints until `stop`.
    virtual input_series start(feeder& upstream, cancellation const& stop) = 0;
    /// Ends any process. Nothing writes or reads any more.
    virtual void shut_down() = 0;

    /// Tells the writing side to give up.
    cancellation const& unwanted() const { return unwanted_; }

protected:
    script_terms const& terms() const { return terms_; }
    launch launch_as(std::string name) {
        if (!line_) line_.emplace(terms_.program);
        return detail::launch_as(std::move(name), *line_, terms_.options);
    }

private:
    script_terms const& terms_;
    std::optional<command_line> line_;
    cancellation unwanted_;
};

/// One process for all rows, through pipes.
class streaming_relay final : public relay {
public:
    using relay::relay;

    input_series start(feeder& upstream, cancellation const& stop) override {
        pipe_ends ends(terms().name);
        ends.widen();
        input_ = std::make_unique<child_input>(std::move(ends.writing), terms().name);
        child_ = std::make_unique<process>(launch_as(terms().name), ends.reading);
        upstream.start([] {});
        return single_output(terms().name, [this, &upstream, stop](char* into, std::size_t most) {
            std::size_t const count = child_->read(into, most, [&](bool idle) {
                stop.check();
                upstream.check(idle);
            });
            if (count == 0) upstream.finish(stop);
            return count;
        });
    }

    void write(std::string_view bytes) override { input_->write(bytes, unwanted()); }
    void end_document(std::string const&) override { input_.reset(); }

    /// The process goes first, so that it never takes a part of its input for the whole.
    void shut_down() override {
        child_.reset();
        input_.reset();
    }

private:
    std::unique_ptr<child_input> input_;
    std::unique_ptr<process> child_;
};

/// A process for each document, `workers` at a time, whose outputs are read in the order of the documents.
class batching_relay final : public relay {
public:
    using relay::relay;

    input_series start(feeder& upstream, cancellation const& stop) override {
        upstream.start([this] {
            std::scoped_lock const lock(mutex_);
            input_ended_ = true;
            changed_.notify_all();
        });
        return [this, &upstream, stop]() -> std::optional<input> {
            while (std::unique_ptr<script_job> const job = next_done(upstream, stop))
                if (input printed = job->output(); printed.bytes->size() != 0) return printed;
            upstream.finish(stop);
            return std::nullopt;
        };
    }

    void write(std::string_view bytes) override { document().write(bytes); }

    void end_document(std::string const& name) override {
        std::unique_lock lock(mutex_);
        do unwanted().check();
        while (!changed_.wait_for(lock, patience, [&] { return jobs_.size() < terms().options.workers; }));
        jobs_.push_back(std::make_unique<script_job>(launch_as(name), std::move(document())));
        document_.reset();
        changed_.notify_all();
    }

    void shut_down() override {
        for (auto const& job : jobs_) job->cancel();
        jobs_.clear();
    }

private:
    scratch_file& document() { return document_ ? *document_ : document_.emplace(); }

    /// The oldest job once it is done; null after the last.
    std::unique_ptr<script_job> next_done(feeder& upstream, cancellation const& stop) {
        std::unique_lock lock(mutex_);
        while (!changed_.wait_for(lock, patience, [&] { return input_ended_ || !jobs_.empty(); })) stop.check();
        if (jobs_.empty()) return nullptr;
        script_job& oldest = *jobs_.front();
        lock.unlock();
        while (!oldest.is_done()) {
            stop.check();
            upstream.check(false);
        }
        lock.lock();
        std::unique_ptr<script_job> done = std::move(jobs_.front());
        jobs_.pop_front();
        changed_.notify_all();
        return done;
    }

    std::optional<scratch_file> document_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::unique_ptr<script_job>> jobs_;
    bool input_ended_ = false;
};

} // namespace penstock::detail
