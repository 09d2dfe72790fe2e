#pragma once

#include <penstock/io/codec_streams.hpp>

#include <zlib.h>

#include <algorithm>
#include <new>
#include <span>
#include <string_view>

namespace penstock::detail {

/// A zlib stream, which may not move once it has started.
class zlib_stream {
public:
    zlib_stream() = default;
    zlib_stream(zlib_stream const&) = delete;
    zlib_stream& operator=(zlib_stream const&) = delete;

protected:
    static constexpr int gzip_window = MAX_WBITS + 16;

    codec_step run(int (*action)(z_stream*, int), int flush, std::string_view& in, std::span<char>& out) {
        auto const room = static_cast<uInt>(std::min(out.size(), codec_block));
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
        stream_.avail_in = static_cast<uInt>(in.size());
        stream_.next_out = reinterpret_cast<Bytef*>(out.data());
        stream_.avail_out = room;
        int const status = action(&stream_, flush);
        in.remove_prefix(in.size() - stream_.avail_in);
        out = out.subspan(room - stream_.avail_out);
        if (status == Z_MEM_ERROR) throw std::bad_alloc();
        if (status == Z_OK || status == Z_BUF_ERROR || status == Z_STREAM_END) return {status == Z_STREAM_END};
        return {false, stream_.msg != nullptr ? stream_.msg : ::zError(status)};
    }

    z_stream stream_{};
};

class gzip_expander : zlib_stream {
public:
    static constexpr std::string_view name = "gzip";

    gzip_expander() {
        if (inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
    }
    ~gzip_expander() { ::inflateEnd(&stream_); }

    codec_step step(std::string_view& in, std::span<char>& out) {
        if (after_member_) {
            // Tapes and some archivers pad a file with zeros.
            in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
            if (in.empty()) return {true};
            ::inflateReset(&stream_);
        }
        codec_step const done = run(&::inflate, Z_NO_FLUSH, in, out);
        after_member_ = done.complete;
        return done;
    }

private:
    bool after_member_ = false;
};

class gzip_compressor : zlib_stream {
public:
    gzip_compressor() {
        constexpr int memory_level = 8;
        if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY) !=
            Z_OK)
            throw std::bad_alloc();
    }
    ~gzip_compressor() { ::deflateEnd(&stream_); }

    codec_step step(std::string_view& in, std::span<char>& out, bool ends) {
        return run(&::deflate, ends ? Z_FINISH : Z_NO_FLUSH, in, out);
    }
};

} // namespace penstock::detail
