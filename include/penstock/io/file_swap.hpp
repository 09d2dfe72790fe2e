#pragma once

#include <penstock/io/descriptor.hpp>

#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Replaces, adds and removes any number of files in one folder at one moment, and touches no others.
///
/// Each of the names first becomes a symbolic link to `.penstock-swap/now/NAME`, where `now` leads to hard links to
/// the old files. One rename turns `now` to the new files, and these then take the places of the links. So at any
/// moment all names give old bytes, or all give new ones, and the next swap can settle what a killed one has left.
/// Exchanging the folder itself would fail for a mount point, and strand whoever has it open or works in it.
///
/// It throws `std::filesystem::filesystem_error`.
class file_swap {
public:
    /// Waits for any other swap in the folder.
    explicit file_swap(std::filesystem::path folder)
        : folder_(std::move(folder)), work_(folder_ / swap_folder),
          lock_(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
        uninterrupted([&] { return ::flock(lock_.get(), LOCK_EX); });
        settle();
    }
    file_swap(file_swap const&) = delete;
    file_swap& operator=(file_swap const&) = delete;
    ~file_swap() {
        try {
            settle();
        } catch (...) { // NOLINT(bugprone-empty-catch): the links give the right bytes until the next swap
        }
    }

    /// Makes the folder in which the new files are to be put, under their own names.
    std::filesystem::path open() const {
        using std::filesystem::perms;
        // Whoever can read the files must be able to follow the links.
        perms rights = std::filesystem::status(folder_).permissions() & ~perms::others_write;
        if ((rights & perms::sticky_bit) != perms::none) rights &= ~perms::group_write;
        for (std::filesystem::path const& each : {work_, work_ / "old", work_ / "new"}) {
            if (::mkdir(each.c_str(), 0700) != 0) fail_system(each.string(), "create");
            ::chmod(each.c_str(), static_cast<mode_t>(rights | perms::owner_all));
        }
        return work_ / "new";
    }

    /// Gives each of `names` its new file, or removes it if it has none.
    void swap(std::set<std::string> const& names) const {
        if (!keep_old(names)) return replace_one_by_one(names);
        for (std::filesystem::path const& each : {work_ / "old", work_ / "new", work_, folder_}) sync_folder(each);
        for (std::string const& name : names) put_link(folder_ / name, link_for(name));
        sync_folder(folder_);
        put_link(work_ / "now", "new");
        sync_folder(work_);
    }

    /// Whether `path` is a link that stands for a file which does not exist, yet or any more.
    static bool is_placeholder(std::filesystem::path const& path) {
        return is_our_link(path) && ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
    }

private:
    static constexpr char const* swap_folder = ".penstock-swap";

    static std::filesystem::path link_for(std::filesystem::path const& name) {
        return std::filesystem::path(swap_folder) / "now" / name;
    }

    static bool is_our_link(std::filesystem::path const& path) {
        std::error_code no_link;
        return std::filesystem::read_symlink(path, no_link) == link_for(path.filename());
    }

    /// False if the file system has no links.
    bool keep_old(std::set<std::string> const& names) const {
        namespace fs = std::filesystem;
        try {
            fs::create_symlink("old", work_ / "now");
            for (std::string const& name : names) {
                fs::path const old = folder_ / name;
                if (fs::is_symlink(old)) fs::create_symlink(folder_ / fs::read_symlink(old), work_ / "old" / name);
                else if (fs::exists(old)) fs::create_hard_link(old, work_ / "old" / name);
            }
        } catch (fs::filesystem_error const& problem) {
            int const code = problem.code().value();
            if (code == EPERM || code == EOPNOTSUPP || code == ENOSYS) return false;
            throw;
        }
        return true;
    }

    void replace_one_by_one(std::set<std::string> const& names) const {
        for (auto name = names.begin(); name != names.end(); ++name) {
            try {
                move_or_remove(work_ / "new" / *name, folder_ / *name);
            } catch (std::filesystem::filesystem_error const& problem) {
                if (name == names.begin()) throw;
                fail(cause::outside, "{}: cannot replace: {}; the files whose names sort before it were replaced",
                     (folder_ / *name).string(), problem.code().message());
            }
        }
    }

    void put_link(std::filesystem::path const& at, std::filesystem::path const& target) const {
        std::filesystem::create_symlink(target, work_ / "link");
        std::filesystem::rename(work_ / "link", at);
    }

    static void move_or_remove(std::filesystem::path const& from, std::filesystem::path const& to) {
        if (std::filesystem::exists(std::filesystem::symlink_status(from))) std::filesystem::rename(from, to);
        else std::filesystem::remove(to);
    }

    /// Puts in the place of each link what it leads to, whether that is old or new.
    void settle() const {
        std::vector<std::filesystem::path> links;
        for (auto const& entry : std::filesystem::directory_iterator(folder_))
            if (entry.is_symlink() && is_our_link(entry.path())) links.push_back(entry.path());
        for (std::filesystem::path const& each : links) move_or_remove(folder_ / link_for(each.filename()), each);
        sync_folder(folder_);
        std::filesystem::remove_all(work_);
    }

    std::filesystem::path folder_;
    std::filesystem::path work_;
    descriptor lock_;
};

} // namespace penstock::detail
