#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/value/error.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace penstock {

/// An output that changes all at once or not at all. Destroying it before `commit` leaves no trace.
class participant {
public:
    /// The order of commits: what is likelier to fail goes first, and what cannot be taken back goes last.
    /// A cursor records that the run is done, so it commits only once all else has got through.
    enum class rank : std::uint8_t { database, file, delivery, cursor };

    virtual ~participant() = default;
    /// Names the output in messages; never holds a secret.
    virtual std::string name() const = 0;
    virtual rank order() const { return rank::file; }
    /// It only serves other participants, so its commit changes no output and is not given up at an interrupt.
    virtual bool is_helper() const { return false; }
    /// Does all that can fail and still be taken back.
    virtual void prepare() = 0;
    virtual void commit() = 0;
};

/// The outputs of one run. They commit only when all have prepared. Any thread may add to it.
class transaction {
public:
    transaction() = default;
    /// A transaction that commits on its own, but may not write to a target of `sibling`.
    explicit transaction(transaction const* sibling) : sibling_(sibling), targets_(sibling->targets_) {}

    /// Requested when the run is interrupted, so that an output which waits can give up.
    cancellation const& stop() const { return stop_; }

    void add(std::shared_ptr<participant> output) {
        std::scoped_lock const lock(mutex_);
        outputs_.push_back(std::move(output));
    }

    /// The output of type `Output` that sinks share under `key`, such as a database; `make` runs for the first.
    template <class Output, class Make>
    std::shared_ptr<Output> shared(std::string const& key, Make make) {
        std::scoped_lock const lock(mutex_);
        std::shared_ptr<participant>& found = shared_[key];
        if (!found) add(found = make());
        auto output = std::dynamic_pointer_cast<Output>(found);
        if (!output) detail::fail(cause::usage, "{}: two kinds of output in one run write here", found->name());
        return output;
    }

    /// What the sibling's sinks share under `key`, or null. Only for `prepare`, when no output is being added.
    std::shared_ptr<participant> shared_by_sibling(std::string const& key) const {
        return sibling_ != nullptr && sibling_->shared_.contains(key) ? sibling_->shared_.at(key) : nullptr;
    }

    /// Throws if another output of the run already writes to `target`, which is shown as `name`.
    void reserve(std::string const& target, std::string const& name) {
        std::scoped_lock const lock(targets_->mutex);
        if (!targets_->taken.insert(target).second)
            detail::fail(cause::usage, "{}: two outputs of one run write here", name);
    }

    void prepare() {
        for (auto const& output : outputs_) output->prepare();
    }

    /// Commits what has prepared, and then delivers.
    void commit() {
        store();
        deliver();
    }

    /// Commits databases and files. If only a part gets through, the error says which.
    void store() {
        std::string committed;
        for (auto const order : {participant::rank::database, participant::rank::file}) {
            for (auto const& output : outputs_) {
                if (output->order() != order) continue;
                try {
                    output->commit();
                } catch (std::exception const& problem) {
                    if (committed.empty()) throw;
                    detail::fail(cause::outside, "{}; only these were committed: {}", problem.what(), committed);
                }
                if (!output->is_helper()) detail::add_to_list(committed, output->name());
            }
        }
    }

    /// Tries each delivery, and returns the messages of those that fail.
    std::string try_to_deliver() {
        std::string undelivered;
        for (auto const& output : outputs_)
            if (output->order() == participant::rank::delivery)
                if (std::string const problem = problem_in_delivering(*output); !problem.empty())
                    detail::add_to_list(undelivered, problem, "; ");
        return undelivered;
    }

    /// `earlier` is what another transaction of the run has failed to deliver.
    void deliver(std::string earlier = {}) {
        if (std::string const own = try_to_deliver(); !own.empty()) detail::add_to_list(earlier, own, "; ");
        if (!earlier.empty()) detail::fail(cause::undelivered, "committed but not delivered: {}", earlier);
        try {
            for (auto const& output : outputs_)
                if (output->order() == participant::rank::cursor) output->commit();
        } catch (std::exception const& problem) {
            detail::fail(cause::outside, "{}; the rows were written, but their cursor was not moved", problem.what());
        }
    }

private:
    struct target_set {
        std::mutex mutex;
        std::set<std::string> taken;
    };

    std::string problem_in_delivering(participant& output) const {
        if (stop_.requested() && !output.is_helper())
            return output.name() + ": the run was interrupted before it was sent";
        try {
            output.commit();
        } catch (std::exception const& problem) {
            if (!stop_.requested()) return problem.what();
            return fmt::format("{}: it was interrupted, and may have arrived: {}", output.name(), problem.what());
        }
        return {};
    }

    transaction const* sibling_ = nullptr;
    cancellation stop_;
    std::recursive_mutex mutex_;
    std::vector<std::shared_ptr<participant>> outputs_;
    std::map<std::string, std::shared_ptr<participant>> shared_;
    std::shared_ptr<target_set> targets_ = std::make_shared<target_set>();
};

} // namespace penstock
