#pragma once

#include <penstock/io/file_input.hpp>
#include <penstock/io/file_output.hpp>
#include <penstock/job/checkpoints/coding.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A checkpoint's file: a first line, one byte that may change later, and blocks with checksums.
namespace penstock::detail {

inline constexpr std::string_view checkpoint_title = "penstock checkpoint ";
inline constexpr std::string_view checkpoint_first_line = "penstock checkpoint 1\n";

/// What has become of the run that saved a checkpoint.
enum class run_fate : char { unfinished = 'U', finished = 'F', set_aside = 'S' };

enum class block_tag : char { columns = 'c', rows = 'r', incidents = 'i', terms = 't', end = 'e' };

/// The tag, the size and the checksum.
inline constexpr std::size_t block_head_size = 17;

/// The checksum of a file's blocks so far, with one more.
inline std::uint64_t chain_block(std::uint64_t chain, block_tag tag, std::uint64_t sum) {
    return mix_word(mix_word(chain, static_cast<std::uint64_t>(tag)), sum);
}

/// The first bytes of a file; none if it is missing or empty. Throws if it is another kind of file than a checkpoint.
inline std::string checkpoint_opening(std::string const& path, std::string const& name) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0)) return {};
    std::string bytes(checkpoint_first_line.size() + 1, '\0');
    bytes.resize(S_ISREG(status.st_mode) ? open_file(path, {}).bytes->read(bytes.data(), bytes.size()) : 0);
    if (bytes.empty() || !checkpoint_title.starts_with(bytes.substr(0, checkpoint_title.size())))
        fail(cause::usage, "{}: this is not a checkpoint; name another file, or delete it", name);
    return bytes;
}

/// Changes one byte in place, so a kill cannot leave it half done. Only a checkpoint of this version is touched.
inline void record_fate(std::string const& path, run_fate fate) {
    if (!checkpoint_opening(path, path).starts_with(checkpoint_first_line)) return;
    descriptor const file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || ::pwrite(file.get(), &fate, 1, checkpoint_first_line.size()) != 1 || ::fsync(file.get()) != 0)
        fail_system(path, "write");
}

/// Writes a checkpoint, which appears under its name when `own` commits.
class checkpoint_writer {
public:
    checkpoint_writer(std::string const& path, transaction& own, run_fate fate) {
        checkpoint_opening(path, path);
        out_ = create_file(path, own, true);
        out_->write(std::string(checkpoint_first_line) + static_cast<char>(fate));
    }

    void add_columns(schema const& columns) {
        encoder block;
        block.columns(columns);
        add(block_tag::columns, block.bytes.text());
    }
    void add(block_tag tag, std::string_view bytes) { add(tag, bytes, checksum(bytes)); }
    void add(block_tag tag, std::string_view bytes, std::uint64_t sum) {
        std::array<char, block_head_size> head{static_cast<char>(tag)};
        store_word(store_word(&head[1], std::uint64_t{bytes.size()}), sum);
        out_->write({head.data(), head.size()});
        out_->write(bytes);
        chain_ = chain_block(chain_, tag, sum);
    }

    /// Returns the checksum of the whole.
    std::uint64_t finish() {
        std::uint64_t const whole = chain_;
        add(block_tag::end, {}, whole);
        return whole;
    }

private:
    std::shared_ptr<byte_writer> out_;
    std::uint64_t chain_ = 1;
};

/// A checkpoint that is known to be whole. The bytes of a block are checked when they are read, on any thread.
class checkpoint_file {
public:
    struct block {
        std::uint64_t offset = 0, size = 0, sum = 0;
    };

    explicit checkpoint_file(std::string const& path) : checkpoint_file(path, path) {}
    checkpoint_file(std::string const& path, std::string shown) : name(std::move(shown)) {
        std::string const opening = checkpoint_opening(path, name);
        bytes_ = open_file(path, {}).bytes;
        if (opening.size() <= checkpoint_first_line.size()) fail_damaged(name);
        if (!opening.starts_with(checkpoint_first_line))
            fail(cause::usage, "{}: the checkpoint's format is {}, and this release reads only version 1", name,
                 excerpt(opening.substr(0, opening.find('\n'))));
        fate = static_cast<run_fate>(opening.back());
        if (fate != run_fate::unfinished && fate != run_fate::finished && fate != run_fate::set_aside)
            fail_damaged(name);
        find_blocks(opening.size());
    }

    std::string name; ///< For messages.
    run_fate fate;
    std::uint64_t sum = 1;
    schema columns;
    std::vector<block> rows;
    std::vector<block> incidents;
    block terms; ///< Of size 0 if a plain run or a sink has written it.

    /// The block's bytes are padded, and held by `memory`.
    decoder read(block const& which, arena& memory) const {
        char* const into = memory.allocate(which.size);
        bytes_->read_at(into, which.size, which.offset);
        std::string_view const bytes(into, which.size);
        if (checksum(bytes) != which.sum) fail_damaged(name);
        memory.trust(bytes);
        return {bytes, name};
    }

private:
    void find_blocks(std::uint64_t offset) {
        std::uint64_t const size = bytes_->size().value_or(0);
        for (arena memory; offset + block_head_size <= size;) {
            std::array<char, block_head_size> head{};
            bytes_->read_at(head.data(), head.size(), offset);
            auto const tag = static_cast<block_tag>(head[0]);
            block const found{offset + head.size(), load_word<std::uint64_t>(&head[1]),
                              load_word<std::uint64_t>(&head[9])};
            if (found.size > size - found.offset) break;
            if (tag == block_tag::end && found.offset == size && found.sum == sum) return;
            if (tag == block_tag::columns) columns = read(found, memory).columns();
            else if (tag == block_tag::rows) rows.push_back(found);
            else if (tag == block_tag::incidents) incidents.push_back(found);
            else if (tag == block_tag::terms) terms = found;
            else break;
            sum = chain_block(sum, tag, found.sum);
            offset = found.offset + found.size;
        }
        fail_damaged(name);
    }

    std::unique_ptr<byte_reader> bytes_;
};

} // namespace penstock::detail
