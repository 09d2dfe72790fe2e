#pragma once

#include <penstock/io/file_output.hpp>
#include <penstock/io/transaction.hpp>
#include <penstock/value/write_text.hpp>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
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

/// Removes, when the run commits, the files of keys that it has not written.
class stale_partitions final : public participant {
public:
    stale_partitions(partition_names const& names, std::set<std::string> const& written, transaction& outputs)
        : folder_(names.folder() + '.') {
        try {
            for (auto const& entry : std::filesystem::directory_iterator(folder_)) {
                std::string const name = entry.path().filename();
                if (!names.includes(name) || written.contains(name) || entry.is_directory()) continue;
                paths_.push_back(names.folder() + name);
                outputs.reserve(real_target(folder_) / name, paths_.back());
            }
        } catch (std::filesystem::filesystem_error const& problem) {
            fail_system(folder_, "list", problem.code().value());
        }
    }

    std::string name() const override { return "the removal of old files from " + folder_; }

    void prepare() override {
        for (std::string const& path : paths_)
            if (::access(folder_.c_str(), W_OK) != 0 || (::access(path.c_str(), W_OK) != 0 && errno != ENOENT))
                fail_system(path, "remove");
    }

    void commit() override {
        for (std::string const& path : paths_)
            if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_system(path, "remove");
        if (descriptor const folder{::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)}) ::fsync(folder.get());
    }

private:
    std::string folder_;
    std::vector<std::string> paths_;
};

} // namespace penstock::detail
