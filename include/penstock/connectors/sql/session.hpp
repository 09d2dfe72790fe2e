#pragma once

#include <penstock/connectors/sql/table_load.hpp>
#include <penstock/io/transaction.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// All that one run does with one database. Its sinks share a transaction and write in declared order: the first
/// as its rows come, and the others from their spools in `prepare`. If the run also reads the database, the first
/// waits too, so that no lock of the run is in the way of another.
///
/// Rejects have a session of their own, which always waits. It joins the data's transaction if that is about to
/// commit, and otherwise rolls that back and commits alone.
class sql_session final : public participant {
public:
    sql_session(std::shared_ptr<sql_address const> address, std::string key, transaction const& outputs)
        : address_(std::move(address)), key_(std::move(key)), outputs_(outputs), stop_(outputs.stop()) {}
    sql_session(sql_session const&) = delete;
    sql_session& operator=(sql_session const&) = delete;
    ~sql_session() override {
        roll_back();
        if (guests_.empty()) return;
        try {
            loads_ = std::move(guests_);
            stop_ = {};
            write_all();
            commit();
        } catch (...) { // NOLINT(bugprone-empty-catch): the run is failing, and has its error already
            roll_back();
        }
    }

    static std::shared_ptr<sql_session> of(std::shared_ptr<sql_address const> const& address, transaction& outputs) {
        std::string const key = address->key();
        return outputs.shared<sql_session>(key, [&] { return std::make_shared<sql_session>(address, key, outputs); });
    }

    std::string name() const override { return address_->name; }
    // One with no rows to commit, only cursors or nothing at all, goes last.
    rank order() const override { return loads_.size() == cursors_ ? rank::cursor : rank::database; }

    /// Says that the run reads this database. `close`, if any, ends that reading.
    void add_reader(std::function<void()> close = {}) {
        std::scoped_lock const lock(mutex_);
        waits_ = true;
        if (close) readers_.push_back(std::move(close));
    }

    /// Says that the run keeps a cursor here, so that it brings only a part of the rows.
    void add_cursor() {
        ++cursors_;
        add_reader();
        for (auto const& each : loads_) require_additive(*each);
    }

    /// Adds a sink, and returns the columns of its table if that exists.
    std::optional<std::vector<sql_field>> add(std::shared_ptr<table_load> const& load, bool for_rejects = false) {
        if (for_rejects) add_reader();
        require_additive(*load);
        for (auto const& earlier : loads_) {
            if (earlier->table != load->table) continue;
            if (earlier->mode.how() != write_kind::append || load->mode.how() != write_kind::append)
                fail(cause::usage, "{}: two sinks of one run write the table {}, and do not both append", name(),
                     excerpt(shown(load->table)));
            load->is_follower = true;
        }
        loads_.push_back(load);
        if (!address_->exists()) return std::nullopt;
        auto const connection = address_->connect(sql_access::read, stop_);
        load->existed = connection->has_table(load->table);
        return load->existed ? std::optional(connection->fields_of(load->table)) : std::nullopt;
    }

    /// Starts `load` if it may write at once. If not, its rows go to its spool.
    bool start(table_load& load) {
        std::scoped_lock const lock(mutex_);
        if (waits_ || loads_[0].get() != &load) return false;
        load.start(cleared_transaction());
        streamed_ = 1;
        return true;
    }

    void finish(table_load& load) { load.finish(*work_); }

    void prepare() override {
        close_readers();
        if (loads_.empty()) return;
        auto const host = std::dynamic_pointer_cast<sql_session>(outputs_.shared_by_sibling(key_));
        if (host && host->is_prepared_) return host->take_in(std::exchange(loads_, {}));
        if (host) host->roll_back();
        write_all();
    }

    void commit() override {
        if (!work_) return;
        work_->commit();
        guests_.clear();
        work_.reset();
    }

private:
    using load_list = std::vector<std::shared_ptr<table_load>>;

    void require_additive(table_load const& load) const {
        if (cursors_ > 0 && load.mode.empties())
            fail(cause::usage,
                 "{}: an incremental run brings only new rows, so it cannot replace the table {}; use "
                 "ps::append, ps::upsert or ps::replace_by",
                 name(), excerpt(shown(load.table)));
    }

    /// Tables are cleared last to first, since later ones may refer to earlier ones.
    sql_transaction& cleared_transaction() {
        if (work_) return *work_;
        work_ = std::make_unique<sql_transaction>(address_, stop_);
        for (std::size_t i = loads_.size(); i-- > 0;) loads_[i]->clear(*work_);
        return *work_;
    }

    void write_all() {
        sql_transaction& work = cleared_transaction();
        for (std::size_t i = streamed_; i < loads_.size(); ++i) loads_[i]->replay(work);
        work.connection().prepare();
        // A commit that was cut short would have no known outcome.
        work.connection().follow({});
        is_prepared_ = true;
    }

    void take_in(load_list rejects) {
        guests_ = std::move(rejects);
        for (auto const& each : guests_) {
            each->clear(*work_);
            each->replay(*work_);
        }
        work_->connection().prepare();
    }

    void close_readers() {
        for (auto const& close : std::exchange(readers_, {})) close();
    }

    void roll_back() {
        close_readers();
        for (load_list const* const list : {&loads_, &guests_})
            for (auto const& each : *list) each->abandon();
        work_.reset();
        streamed_ = 0;
        is_prepared_ = false;
    }

    std::shared_ptr<sql_address const> address_;
    std::string key_;
    transaction const& outputs_;
    cancellation stop_;
    std::mutex mutex_;
    std::vector<std::function<void()>> readers_;
    std::unique_ptr<sql_transaction> work_;
    load_list loads_;
    load_list guests_; ///< Rejects in this session's transaction. If that never commits, they are written again.
    std::size_t streamed_ = 0;
    std::size_t cursors_ = 0; ///< How many of the loads are of cursors.
    bool waits_ = false;
    bool is_prepared_ = false;
};

} // namespace penstock::detail
