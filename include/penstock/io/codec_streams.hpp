#pragma once

#include <penstock/io/byte_stream.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

// Byte streams around a codec. A codec's `step(in, out)` moves both ranges past what it has used.
namespace penstock::detail {

/// The most that a codec is given, or asked for, in one step.
inline constexpr std::size_t codec_block = std::size_t{128} << 10;

struct codec_step {
    bool complete = false;        ///< A member or frame ends here, and all of it has come out.
    char const* damage = nullptr; ///< The library's words for what is wrong.
};

template <class Expander>
class expanding_reader final : public byte_reader {
public:
    explicit expanding_reader(input packed) : source_(std::move(packed)) {}

    /// Waits for more packed bytes only while it has nothing to give, so a pipe streams.
    std::size_t read(char* into, std::size_t most) override {
        std::span<char> out(into, most);
        while (!out.empty()) {
            if (unread_.empty() && !holds_output_ && (out.size() < most || !refill())) break;
            std::size_t const room = out.size();
            codec_step const step = codec_.step(unread_, out);
            if (step.damage != nullptr)
                fail(cause::data, "{}: the {} data cannot be read at byte {}: {}", source_.name, Expander::name,
                     std::max<std::uint64_t>(1, received_ - unread_.size()), step.damage);
            complete_ = step.complete;
            holds_output_ = !complete_ && out.size() < room;
        }
        return most - out.size();
    }

private:
    bool refill() {
        packed_.clear();
        received_ += source_.bytes->read_into(packed_, codec_block);
        unread_ = packed_.text();
        if (unread_.empty() && !complete_)
            fail(cause::data, "{}: the {} data is cut off after {} bytes", source_.name, Expander::name, received_);
        return !unread_.empty();
    }

    input source_;
    Expander codec_;
    buffer<char> packed_;
    std::string_view unread_;
    std::uint64_t received_ = 0;
    bool complete_ = false;
    bool holds_output_ = false;
};

/// The codec gets blocks of one size however the text arrives, so equal text gives equal bytes.
template <class Compressor>
class compressing_writer final : public byte_writer {
public:
    compressing_writer(std::shared_ptr<byte_writer> out, std::size_t threads) : out_(std::move(out)), codec_(threads) {}

    void write(std::string_view bytes) override {
        while (!bytes.empty()) {
            std::string_view const part = bytes.substr(0, codec_block - plain_.size());
            plain_.append(part);
            bytes.remove_prefix(part.size());
            if (plain_.size() == codec_block) pass_on(false);
        }
    }

    void finish() override {
        pass_on(true);
        out_->finish();
    }

private:
    void pass_on(bool ends) {
        std::string_view unread = plain_.text();
        for (bool done = false; !done;) {
            char* const begin = packed_.room(codec_block);
            std::span<char> room(begin, codec_block);
            codec_step const step = codec_.step(unread, room, ends);
            if (step.damage != nullptr) fail(cause::outside, "cannot compress: {}", step.damage);
            if (room.data() != begin) out_->write({begin, room.data()});
            done = ends ? step.complete : unread.empty();
        }
        plain_.clear();
    }

    std::shared_ptr<byte_writer> out_;
    Compressor codec_;
    buffer<char> plain_;
    buffer<char> packed_;
};

} // namespace penstock::detail
