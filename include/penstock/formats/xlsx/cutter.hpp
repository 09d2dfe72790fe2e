#pragma once

#include <penstock/formats/xlsx/archive.hpp>
#include <penstock/formats/xlsx/markup.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail::excel {

inline constexpr std::size_t usual_block_size = std::size_t{128} << 10;

/// Cuts the children of one element, such as the rows of a sheet, into blocks of whole ones.
class element_cutter {
public:
    element_cutter(archive& zip, std::string path, bool is_held, std::size_t max_child_size)
        : part_(zip, std::move(path), is_held), max_child_size_(max_child_size) {}

    /// Goes to the first `child` of `parent`, and calls `visit(tag)` for the start tags before that.
    template <class Visit>
    void enter(std::string_view parent, std::string_view child, Visit visit) {
        for (std::size_t size = 4096;; size *= 2) {
            fill(size);
            for (markup tag(pending()); tag.next();) {
                if (tag.is_end()) continue;
                visit(tag);
                if (root_end_.empty() && !tag.is_empty()) root_end_ = fmt::format("</{}>", tag.full_name());
                if (tag.name() != parent) continue;
                std::string_view const prefix = tag.full_name().substr(0, tag.full_name().size() - parent.size());
                child_start_ = fmt::format("<{}{}", prefix, child);
                parent_end_ = fmt::format("</{}", tag.full_name());
                skip(pending().size() - tag.rest().size());
                if (tag.is_empty()) close_at(0);
                return;
            }
            require_more(parent);
        }
    }

    /// The next children, of about `size` bytes. They stay until they are skipped.
    std::string_view peek(std::size_t size) {
        for (size = std::max<std::size_t>(size, 16);; size *= 2) {
            fill(size);
            std::string_view const text = pending().substr(0, size);
            if (is_closed_ && text.size() == pending().size()) return text;
            std::size_t const cut = last_mark(text, child_start_);
            std::size_t const from = cut == nowhere ? 0 : cut;
            if (std::size_t const end = last_mark(text.substr(from), parent_end_); end != nowhere) {
                close_at(from + end);
                return pending();
            }
            if (from > 0) return text.substr(0, cut);
            if (text.size() == pending().size()) require_more(parent_end_.substr(2));
            if (text.size() > max_child_size_) refuse_size();
        }
    }

    void skip(std::size_t size) { begin_ += size; }
    /// Whether the `size` bytes that `peek` gave are the last.
    bool ends_after(std::size_t size) const { return is_closed_ && size == pending().size(); }

    [[noreturn]] void refuse(std::string_view why) const { part_.refuse(why); }

private:
    std::string_view pending() const { return bytes_.text().substr(begin_); }

    void fill(std::size_t size) {
        if (pending().size() >= size || is_read_) return;
        if (begin_ > 0)
            bytes_.end_at(std::copy(bytes_.begin() + std::exchange(begin_, 0), bytes_.end(), bytes_.begin()));
        while (bytes_.size() < size && !is_read_)
            is_read_ = part_.read_into(bytes_, std::max<std::size_t>(size - bytes_.size(), 4096)) == 0;
    }

    /// The rest is read too, since only the part's checksum proves the children whole.
    void close_at(std::size_t end) {
        constexpr std::size_t tail_size = 4096;
        buffer<char> tail;
        tail.append(pending().substr(end));
        while (!is_read_) {
            if (tail.size() > tail_size) tail.end_at(std::copy(tail.end() - tail_size, tail.end(), tail.begin()));
            is_read_ = part_.read_into(tail, std::size_t{64} << 10) == 0;
        }
        if (tail.text().rfind(root_end_) == nowhere) excel::refuse("the XML ends without {}", root_end_);
        bytes_.resize(begin_ + end);
        is_closed_ = true;
    }

    void require_more(std::string_view parent) const {
        if (is_read_) excel::refuse("the XML ends without a whole {}", parent);
        if (pending().size() > max_child_size_ && child_start_.empty()) refuse_size();
    }

    [[noreturn]] void refuse_size() const {
        throw malformed(fmt::format("an element is larger than the .max_record_size of {} bytes", max_child_size_));
    }

    /// The last tag that starts with `mark`. Only a comment or CDATA can hold a '<' that starts none.
    static std::size_t last_mark(std::string_view text, std::string_view mark) {
        std::size_t found = nowhere;
        for (std::size_t from = 0; from != nowhere;) {
            std::size_t bang = text.find('!', from + 1);
            while (bang != nowhere && text[bang - 1] != '<') bang = text.find('!', bang + 1);
            std::string_view const plain = text.substr(from, bang == nowhere ? bang : bang - 1 - from);
            for (std::size_t at = plain.size(); at > 0 && (at = plain.rfind(mark, at - 1)) != nowhere;) {
                char const after = at + mark.size() < plain.size() ? plain[at + mark.size()] : '\0';
                if (after != '>' && after != '/' && !is_space(after)) continue;
                found = from + at;
                break;
            }
            std::size_t const size = bang == nowhere ? nowhere : section_end(text.substr(bang - 1));
            from = size == nowhere ? nowhere : bang - 1 + size;
        }
        return found;
    }

    archive::part part_;
    std::size_t max_child_size_;
    std::string child_start_;
    std::string parent_end_;
    std::string root_end_;
    buffer<char> bytes_;
    std::size_t begin_ = 0;
    bool is_read_ = false;
    bool is_closed_ = false;
};

} // namespace penstock::detail::excel
