#pragma once

#include <penstock/engine/summary.hpp>
#include <penstock/io/file_input.hpp>
#include <penstock/job/checkpoints/coding.hpp>

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// A digest of the names, sizes and times of change of the files that a path or pattern stands for.
inline std::uint64_t stamp_of_files(std::string const& pattern) {
    std::string listing;
    try {
        for (std::string const& path : matching_files(pattern))
            if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
                listing +=
                    fmt::format("{} {} {} {}\n", path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    } catch (error const&) { // NOLINT(bugprone-empty-catch): no file matches, which is for their reader to report
    }
    return checksum(listing);
}

/// A fact may hold a password, and a checksum could be run backwards to give eight bytes of it.
inline std::uint64_t digest_of_fact(std::string_view value, std::uint64_t earlier = 0) {
    return checksum(value, checksum(value, earlier)) >> 32;
}

inline std::uint64_t digest_of_program() {
    static std::uint64_t const digest = [] {
        input const program = open_file("/proc/self/exe", {});
        std::uint64_t sum = 1;
        for (buffer<char> bytes; program.bytes->read_into(bytes, 1 << 20) > 0; bytes.clear())
            sum = checksum(bytes.text(), sum);
        return sum;
    }();
    return digest;
}

/// What a checkpoint was made from, and what its stages had counted.
struct checkpoint_terms {
    using digests = std::map<std::string, std::uint64_t>;

    std::string obstacle; ///< Why it cannot be resumed; empty if it can.
    digests facts;
    digests files;
    std::size_t first_stage = 0;
    std::vector<stage_count> stages; ///< Without their rules, which the incidents give.

    void write(encoder& out) const {
        out.text(obstacle);
        for (digests const* const some : {&facts, &files}) {
            out.number(some->size());
            for (auto const& [name, digest] : *some) {
                out.text(name);
                out.number(digest);
            }
        }
        out.number(first_stage);
        out.number(stages.size());
        for (stage_count const& each : stages) {
            out.text(each.name);
            for (std::uint64_t const count : {each.in, each.out, each.bad}) out.number(count);
        }
    }

    static checkpoint_terms read(decoder in) {
        checkpoint_terms made;
        made.obstacle = in.text();
        for (digests* const some : {&made.facts, &made.files})
            for (std::size_t left = in.count(); left > 0; --left) some->insert({std::string(in.text()), in.number()});
        made.first_stage = in.number();
        for (std::size_t left = in.count(); left > 0; --left)
            made.stages.push_back({std::string(in.text()), in.number(), in.number(), in.number()});
        return made;
    }

    /// A list of all that is not as it was; empty if nothing has changed.
    std::string changes(checkpoint_terms const& now) const {
        std::string list;
        for (auto const& [name, digest] : facts)
            if (!now.facts.contains(name) || now.facts.at(name) != digest) add_to_list(list, name);
        for (auto const& fact : now.facts)
            if (!facts.contains(fact.first)) add_to_list(list, fact.first);
        for (auto const& [path, stamp] : files)
            if (stamp_of_files(path) != stamp) add_to_list(list, "the file " + path);
        if (!list.empty()) return list;
        for (std::size_t i = 0; i < stages.size() && i < now.stages.size(); ++i)
            if (stages[i].name != now.stages[i].name)
                return fmt::format("the stage {} is now {}", excerpt(stages[i].name), excerpt(now.stages[i].name));
        return first_stage == now.first_stage && stages.size() == now.stages.size() ? "" : "the pipeline";
    }
};

} // namespace penstock::detail
