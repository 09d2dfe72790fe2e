#pragma once

#include <penstock/io/codec_streams.hpp>

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// Runs `action` on one of ISA-L's streams, and returns its status.
template <class Stream, class Action>
int run_igzip(Stream& stream, std::string_view& in, std::span<char>& out, Action action) {
    auto const room = static_cast<std::uint32_t>(std::min(out.size(), codec_block));
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
    stream.avail_in = static_cast<std::uint32_t>(in.size());
    stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    stream.avail_out = room;
    int const status = action(&stream);
    in.remove_prefix(in.size() - stream.avail_in);
    out = out.subspan(room - stream.avail_out);
    return status;
}

class gzip_expander {
public:
    static constexpr std::string_view name = "gzip";

    gzip_expander() { start_member(); }

    codec_step step(std::string_view& in, std::span<char>& out) {
        if (state_.block_state == ISAL_BLOCK_FINISH) {
            // Tapes and some archivers pad a file with zeros.
            in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
            if (in.empty()) return {true};
            start_member();
        }
        if (in_header_) return read_header(in, out);
        int const status = run_igzip(state_, in, out, &::isal_inflate);
        return {state_.block_state == ISAL_BLOCK_FINISH, damage(status)};
    }

private:
    void start_member() {
        ::isal_inflate_init(&state_);
        ::isal_gzip_header_init(&header_);
        state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
        in_header_ = true;
        checked_ = 0;
    }

    /// Left to itself, `isal_inflate` forgets the flags of a header that comes in pieces.
    codec_step read_header(std::string_view& in, std::span<char>& out) {
        // ISA-L takes fewer than ten stray bytes for the start of a header, and lets reserved flags pass.
        constexpr std::uint8_t wanted[] = {0x1F, 0x8B, 8, 0};
        constexpr std::uint8_t fixed_bits[] = {0xFF, 0xFF, 0xFF, 0xE0};
        for (std::size_t i = 0; i < in.size() && checked_ < std::size(wanted); ++i, ++checked_) {
            if ((in[i] & fixed_bits[checked_]) == wanted[checked_]) continue;
            in.remove_prefix(i + 1);
            return {false, damage(ISAL_INVALID_WRAPPER)};
        }
        int const status =
            run_igzip(state_, in, out, [this](auto* state) { return ::isal_read_gzip_header(state, &header_); });
        in_header_ = status != ISAL_DECOMP_OK;
        return {false, damage(status < 0 ? ISAL_INVALID_WRAPPER : status)};
    }

    static char const* damage(int status) {
        switch (status) {
        case ISAL_DECOMP_OK:
        case ISAL_END_INPUT: return nullptr;
        case ISAL_INVALID_WRAPPER: return "incorrect header check";
        case ISAL_INCORRECT_CHECKSUM: return "incorrect data check";
        case ISAL_INVALID_LOOKBACK: return "invalid distance too far back";
        case ISAL_INVALID_SYMBOL: return "invalid code";
        default: return "invalid block";
        }
    }

    inflate_state state_{};
    isal_gzip_header header_{};
    bool in_header_ = true;
    std::size_t checked_ = 0; ///< Bytes of the header.
};

class gzip_compressor {
public:
    explicit gzip_compressor(std::size_t /*threads*/) {
        ::isal_deflate_init(&stream_);
        stream_.gzip_flag = IGZIP_GZIP;
        stream_.level = ISAL_DEF_MAX_LEVEL;
        stream_.level_buf = tables_.data();
        stream_.level_buf_size = static_cast<std::uint32_t>(tables_.size());
    }
    gzip_compressor(gzip_compressor const&) = delete;
    gzip_compressor& operator=(gzip_compressor const&) = delete;

    codec_step step(std::string_view& in, std::span<char>& out, bool ends) {
        stream_.end_of_stream = ends ? 1 : 0;
        if (run_igzip(stream_, in, out, &::isal_deflate) != COMP_OK) return {false, "ISA-L refuses the settings"};
        return {stream_.internal_state.state == ZSTATE_END};
    }

private:
    std::vector<std::uint8_t> tables_ = std::vector<std::uint8_t>(ISAL_DEF_LVL3_DEFAULT);
    isal_zstream stream_{};
};

} // namespace penstock::detail
