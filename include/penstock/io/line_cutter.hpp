#pragma once

#include <penstock/io/byte_stream.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

inline constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";

/// Whole lines of one input, each with its line end, followed by `padding` zeros.
struct line_block {
    buffer<char> bytes;
    std::size_t begin = 0;     ///< Where the lines start in `bytes`.
    bool last = false;         ///< No block of this input follows.
    bool unterminated = false; ///< The input ends here without a line end, and one was added.
    bool overlong = false;     ///< The line after these is longer than the limit.
    std::uint64_t from = 0;    ///< If below `to`, the lines that start in this range have yet to be read.
    std::uint64_t to = 0;

    std::string_view text() const { return bytes.text().substr(begin); }
    void seal() { std::memset(bytes.room(0), 0, padding); }
};

/// Cuts an input into blocks of whole lines, without any BOM. Files are read by all threads, streams in turn.
class line_cutter {
public:
    /// With `cr_ends_line`, so does a CR that no LF follows.
    line_cutter(input source, std::size_t block_size, std::size_t line_limit, bool cr_ends_line)
        : source_(std::move(source)), block_size_(block_size), line_limit_(line_limit), cr_ends_line_(cr_ends_line) {
        buffer_at_least(utf8_bom.size());
        if (unread().starts_with(utf8_bom)) skip(utf8_bom.size());
    }

    std::string const& name() const { return source_.name; }
    /// Call it once all blocks are filled.
    void check_unchanged() const { source_.bytes->check_unchanged(); }

    /// Copies the lines that start in the next `size` bytes, without using them up.
    void peek(std::size_t size, line_block& block) {
        buffer_at_least(size);
        take_buffered(size, block);
    }

    /// Steps over bytes that `peek` has shown.
    void skip(std::size_t count) { used_ = std::min(used_ + count, pending_.size()); }

    /// Starts the next block; the one marked `last` ends the input. One thread at a time.
    void claim(line_block& block) {
        if (auto const size = source_.bytes->size(); size && !ended_ && dropped_ + used_ < *size) {
            std::uint64_t const start = dropped_ + used_;
            block.from = std::max(next_, start);
            block.to = next_ = std::min(block.from + block_size_, *size);
            block.last = block.to == *size;
            if (block.from == start) first_offset_ = start;
            return;
        }
        // What a pipe has delivered is handed on without waiting for a full block.
        if (unread().size() < block_size_) read_more();
        std::string_view const ready = unread().substr(0, std::min(block_size_, unread().size()));
        std::size_t const whole = ended_ ? ready.size() : ready.find_last_of(cr_ends_line_ ? "\n\r" : "\n");
        skip(take_buffered(whole == nowhere_ ? ready.size() : whole, block));
    }

    /// Finishes a claimed block. Any number of threads at once.
    void fill(line_block& block) const {
        if (block.from >= block.to) return;
        // The byte before the range tells whether a line starts at its first.
        std::uint64_t const base = block.from - (block.from == first_offset_ ? 0 : 1);
        std::uint64_t const left = source_.bytes->size().value_or(0) - base;
        std::size_t const nominal = block.to - base;
        auto const read = [&](std::size_t count) {
            std::size_t const have = block.bytes.size();
            count = std::min<std::uint64_t>(count, left - have);
            source_.bytes->read_at(block.bytes.extend(count), count, base + have);
        };
        block.bytes.clear();
        block.unterminated = block.overlong = false;
        read(nominal + 1024);
        block.begin = base == block.from ? 0 : line_end(block.bytes.text().substr(0, nominal + 1), 0, false);
        if (block.begin >= nominal) {
            block.bytes.resize(block.begin = 0);
            return block.seal();
        }
        std::size_t end = nowhere_;
        while ((end = line_end(block.bytes.text(), nominal - 1, block.bytes.size() == left)) == nowhere_ &&
               block.bytes.size() - nominal <= line_limit_)
            read(std::min(block.bytes.size(), line_limit_));
        close(block, end);
    }

    /// Applies to the blocks that are claimed from now on.
    void set_block_size(std::size_t size) { block_size_ = size; }

private:
    static constexpr std::size_t nowhere_ = std::string_view::npos;

    std::string_view unread() const { return pending_.text().substr(used_); }

    void read_more() {
        if (ended_) return;
        if (used_ > 0) {
            std::memmove(pending_.data(), pending_.data() + used_, pending_.size() - used_);
            pending_.resize(pending_.size() - used_);
            dropped_ += std::exchange(used_, 0);
        }
        ended_ = source_.bytes->read_into(pending_, std::clamp<std::size_t>(block_size_, 4096, 1 << 20)) == 0 ||
                 dropped_ + pending_.size() == source_.bytes->size();
    }

    void buffer_at_least(std::size_t size) {
        while (!ended_ && unread().size() < size) read_more();
    }

    /// The position after the first line end at or after `from`; at the end of the input, that is its size.
    std::size_t line_end(std::string_view text, std::size_t from, bool ends_input) const {
        std::size_t const feed = text.find('\n', from);
        std::size_t const lone = cr_ends_line_ ? text.substr(0, feed).find('\r', from) : nowhere_;
        if (lone != nowhere_ && lone + 1 < std::min(feed, text.size())) return lone + 1;
        if (feed != nowhere_) return feed + 1;
        return ends_input ? text.size() : nowhere_;
    }

    /// Copies the buffered lines up to the one that holds byte `through`, and returns their size in the input.
    std::size_t take_buffered(std::size_t through, line_block& block) {
        std::size_t from = through;
        std::size_t end = nowhere_;
        while ((end = line_end(unread(), from, ended_)) == nowhere_ && unread().size() <= through + line_limit_) {
            from = std::max(from + 1, unread().size()) - 1;
            read_more();
        }
        block.bytes.clear();
        block.bytes.append(unread().substr(0, end == nowhere_ ? through : end));
        block.begin = block.from = block.to = 0;
        block.last = end == nowhere_ || (ended_ && end == unread().size());
        close(block, end);
        return end == nowhere_ ? 0 : end;
    }

    void close(line_block& block, std::size_t end) const {
        std::string_view const ends = cr_ends_line_ ? "\n\r" : "\n";
        block.overlong = end == nowhere_;
        block.bytes.resize(block.overlong ? std::max(block.begin, block.bytes.text().find_last_of(ends) + 1) : end);
        block.unterminated = !block.text().empty() && ends.find(block.bytes.back()) == nowhere_;
        if (block.unterminated) block.bytes.push_back('\n');
        block.seal();
    }

    input source_;
    std::size_t block_size_;
    std::size_t line_limit_;
    bool cr_ends_line_;
    buffer<char> pending_;
    std::size_t used_ = 0;      ///< Of `pending_`.
    std::uint64_t dropped_ = 0; ///< Bytes of the input before `pending_`.
    bool ended_ = false;
    std::uint64_t next_ = 0;
    std::uint64_t first_offset_ = 0;
};

} // namespace penstock::detail
