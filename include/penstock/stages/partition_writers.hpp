#pragma once

#include <penstock/engine/sink_steps.hpp>
#include <penstock/io/partition_files.hpp>
#include <penstock/stages/write_partitioned.hpp>
#include <penstock/value/key_table.hpp>

#include <algorithm>
#include <deque>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A writer for each key, during one run. Its four calls are steps, parallel and ordered by turns.
class partition_writers {
public:
    partition_writers(partition_terms const& terms, partition_names const& names, schema const& columns,
                      std::vector<std::size_t> key, transaction& outputs)
        : terms_(terms), names_(names), columns_(columns), key_(std::move(key)), outputs_(outputs),
          on_disk_(std::make_shared<partition_files>(names, terms.pattern)) {
        std::string target = real_target(terms.pattern);
        for (std::size_t const at : key_) add_to_list(target, columns[at].name);
        outputs.reserve(target, terms.pattern);
    }

    void pack_keys(morsel& piece) const {
        if (piece.rows.empty()) return;
        piece.local<shares>(this).keys.assign(piece.rows.cells.data(), piece.rows.width, piece.rows.size(), key_);
    }

    void find_files(morsel& piece) {
        auto& mine = piece.local<shares>(this);
        mine.files.clear();
        if (piece.rows.empty()) return;
        try {
            seen_.add_all(mine.keys.keys(), [&](std::size_t row, char* entry, bool is_new) {
                if (is_new) {
                    // After a failure, later morsels must not take the key for one that has a file.
                    store_word(entry, static_cast<void*>(nullptr));
                    piece.current = piece.rows.records[row];
                    store_word(entry, static_cast<void*>(&open(piece.rows[row])));
                }
                mine.files.push_back(static_cast<file*>(load_word<void*>(entry)));
            });
        } catch (...) {
            piece.fail_at(piece.current, std::current_exception());
        }
    }

    void encode(morsel& piece) const {
        auto& mine = piece.local<shares>(this);
        mine.used.clear();
        for (std::size_t row = 0; row < mine.files.size() && mine.files[row] != nullptr; ++row) {
            file* const target = mine.files[row];
            if (mine.rows.size() <= target->number) mine.rows.resize(target->number + 1);
            batch& rows = mine.rows[target->number];
            if (rows.empty()) {
                rows.reset(piece.rows.width);
                rows.is_as_read = piece.rows.is_as_read;
                mine.used.push_back(target);
            }
            std::copy_n(piece.rows[row], rows.width, rows.add(piece.rows.records[row]));
        }
        for_each_share(piece, [&](writer_feed& feed) { feed.encode(piece); });
    }

    void append(morsel& piece) const {
        for_each_share(piece, [&](writer_feed& feed) {
            feed.append(piece);
            piece.count_rows();
            piece.rows.reset(0);
        });
    }

    void finish() {
        for (file& each : files_) each.feed.finish();
        on_disk_->reserve_stale(outputs_);
        outputs_.add(on_disk_);
    }

private:
    struct file {
        file(std::size_t at, any_sink to, transaction& outputs, schema const& columns)
            : number(at), target(std::move(to)), feed(target.open({outputs}), columns) {}

        std::size_t number;
        any_sink target;
        writer_feed feed;
    };

    /// A morsel's rows, split by key.
    struct shares {
        key_batch keys;
        std::vector<file*> files; ///< For each row.
        std::vector<file*> used;
        std::vector<batch> rows; ///< For each file.
    };

    file& open(cell const* row) {
        std::string const name = names_.of(row, columns_, key_);
        if (files_.size() == terms_.options.max_keys)
            fail(cause::data, "{} would be one file more than the .max_keys of {}", excerpt(name), files_.size());
        return files_.emplace_back(files_.size(), terms_.format.at(on_disk_->place_of(name)), outputs_, columns_);
    }

    /// Shows each writer the morsel with only its rows. All get their turn, since any may have the first error.
    template <class Action>
    void for_each_share(morsel& piece, Action action) const {
        auto& mine = piece.local<shares>(this);
        for (file* const each : mine.used) {
            std::swap(piece.rows, mine.rows[each->number]);
            piece.current = no_record;
            try {
                action(each->feed);
            } catch (...) {
                piece.fail_at(piece.current, std::current_exception());
                piece.rows.reset(0);
            }
            std::swap(piece.rows, mine.rows[each->number]);
        }
    }

    partition_terms const& terms_;
    partition_names const& names_;
    schema const& columns_;
    std::vector<std::size_t> key_;
    transaction& outputs_;
    std::shared_ptr<partition_files> on_disk_;
    key_table seen_{sizeof(void*)};
    std::deque<file> files_;
};

template <class>
plan partition_plan(partition_terms const& terms, schema const& columns, std::vector<std::size_t> const& key) {
    std::vector<std::string_view> labels;
    labels.reserve(key.size());
    for (std::size_t const at : key) labels.emplace_back(columns[at].name);
    partition_names const names(terms.pattern, labels);
    return plan(terms.name, "parallel", [=, &columns](stream& flow, run_context& run) {
        if (!flow.add_sink(run, terms.name, terms.policy)) return;
        auto const files = std::make_shared<partition_writers>(terms, names, columns, key, run.outputs);
        flow.add_step(step_mode::parallel, [files](morsel& piece) { files->pack_keys(piece); });
        flow.add_step(step_mode::ordered, [files](morsel& piece) { files->find_files(piece); });
        flow.add_step(step_mode::parallel, [files](morsel& piece) { files->encode(piece); });
        flow.add_step(step_mode::ordered, [files](morsel& piece) { files->append(piece); });
        flow.at_end.emplace_back([files] { files->finish(); });
    });
}

} // namespace penstock::detail
