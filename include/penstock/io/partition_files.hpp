#pragma once

#include <penstock/io/file_output.hpp>
#include <penstock/io/file_swap.hpp>
#include <penstock/io/place.hpp>
#include <penstock/io/transaction.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The names of files that hold one key each: a path whose `{}` becomes `column=value,column=value`.
class partition_names {
public:
    partition_names(std::string const& pattern, std::span<std::string_view const> keys) {
        std::size_t const name = pattern.rfind('/') + 1;
        std::size_t const gap = pattern.find("{}");
        if (gap == nowhere || gap < name || pattern.rfind("{}") != gap)
            fail(cause::usage, "{}: the file's name needs one {{}}, which stands for the key", pattern);
        folder_ = pattern.substr(0, name);
        before_ = pattern.substr(name, gap - name);
        after_ = pattern.substr(gap + 2);
        for (std::string_view const key : keys) labels_.push_back((labels_.empty() ? "" : ",") + escaped(key) + '=');
    }

    /// Empty, or with a slash at its end.
    std::string const& folder() const { return folder_; }

    /// The name for a row whose key is at `positions`.
    std::string of(cell const* row, schema const& columns, std::span<std::size_t const> positions) const {
        std::string key;
        for (std::size_t i = 0; i < labels_.size(); ++i) {
            cell const& value = row[positions[i]];
            key += labels_[i] + (value.is_null() ? std::string(null) : escaped(text_of(value, columns[positions[i]])));
        }
        if (before_.size() + key.size() + after_.size() > NAME_MAX)
            fail(cause::data, "the key {} makes a file name of more than {} bytes", excerpt(key), NAME_MAX);
        return before_ + key + after_;
    }

    /// Whether some key has this name.
    bool includes(std::string_view name) const {
        if (!take(name, before_) || !name.ends_with(after_)) return false;
        name.remove_suffix(after_.size());
        for (std::string const& label : labels_) {
            if (!take(name, label)) return false;
            if (take(name, null)) continue;
            while (!name.empty() && (is_plain(name[0]) || name[0] == '%')) name.remove_prefix(1);
        }
        return name.empty();
    }

private:
    static constexpr std::string_view null = "~null";

    static bool is_plain(char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
    }

    static std::string escaped(std::string_view text) {
        std::string made;
        for (char const c : text)
            made += is_plain(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
        return made;
    }

    static bool take(std::string_view& text, std::string_view start) {
        if (!text.starts_with(start)) return false;
        text.remove_prefix(start.size());
        return true;
    }

    std::string folder_;
    std::string before_;
    std::string after_;
    std::vector<std::string> labels_;
};

/// The files of one partitioned output. They replace all those of earlier runs at one moment.
class partition_files final : public participant {
public:
    partition_files(partition_names names, std::string pattern)
        : names_(std::move(names)), pattern_(std::move(pattern)), folder_(real_target(names_.folder() + '.')) {
        if (::access((folder_ / ".").c_str(), W_OK) != 0) fail_system(pattern_, "create");
    }

    std::string name() const override { return pattern_; }

    /// The place of the file called `name`. It must not outlive this object.
    place place_of(std::string name) { return one_file(*this, std::move(name)); }

    /// Call it after the last file has begun: no other output of the run may write what this one removes.
    void reserve_stale(transaction& outputs) const {
        for (std::string const& name : stale()) outputs.reserve(folder_ / name, names_.folder() + name);
    }

    void prepare() override {
        for (auto const& [name, file] : files_) file->sync();
        for (std::string const& name : stale())
            if (::access((folder_ / name).c_str(), W_OK) != 0 && errno != ENOENT)
                fail_system(names_.folder() + name, "remove");
    }

    void commit() override {
        try {
            file_swap const change(folder_);
            // Only now can no other writer add to them.
            std::set<std::string> changed = stale();
            std::filesystem::path const stage = change.open();
            for (auto const& [name, file] : files_) {
                file->move_to(stage / name);
                changed.insert(name);
            }
            change.swap(changed);
        } catch (std::filesystem::filesystem_error const& problem) {
            fail_system(pattern_, "replace", problem.code().value());
        }
    }

private:
    class one_file final : public place_kind {
    public:
        one_file(partition_files& all, std::string name) : all_(&all), name_(std::move(name)) {}

        std::string name() const override { return all_->names_.folder() + name_; }
        std::string identity() const override { return all_->folder_ / name_; }

        std::shared_ptr<byte_writer> write(write_context const& run) const override {
            if (struct stat old{}; ::lstat(identity().c_str(), &old) == 0 && S_ISDIR(old.st_mode))
                fail_system(name(), "write", EISDIR);
            run.outputs.reserve(identity(), name());
            auto file = std::make_shared<atomic_file>(name(), identity(), false);
            std::scoped_lock const lock(all_->mutex_);
            return all_->files_[name_] = std::move(file);
        }

    private:
        partition_files* all_;
        std::string name_;
    };

    /// The files of keys that this run has not written.
    std::set<std::string> stale() const {
        std::set<std::string> found;
        try {
            for (auto const& entry : std::filesystem::directory_iterator(folder_)) {
                std::string name = entry.path().filename();
                if (names_.includes(name) && !files_.contains(name) && !entry.is_directory())
                    found.insert(std::move(name));
            }
        } catch (std::filesystem::filesystem_error const& problem) {
            fail_system(folder_.string(), "list", problem.code().value());
        }
        return found;
    }

    partition_names names_;
    std::string pattern_;
    std::filesystem::path folder_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<atomic_file>> files_;
};

} // namespace penstock::detail
