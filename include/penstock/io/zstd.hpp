#pragma once

#include <penstock/io/codec_streams.hpp>

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>
#include <span>
#include <string_view>

namespace penstock::detail {

template <class Action>
codec_step run_zstd(std::string_view& in, std::span<char>& out, Action action) {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    std::size_t const status = action(&to, &from);
    if (::ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return {status == 0, ::ZSTD_isError(status) != 0 ? ::ZSTD_getErrorName(status) : nullptr};
}

class zstd_expander {
public:
    static constexpr std::string_view name = "zstd";

    zstd_expander() {
        if (!context_) throw std::bad_alloc();
    }

    codec_step step(std::string_view& in, std::span<char>& out) {
        return run_zstd(in, out,
                        [&](auto* to, auto* from) { return ::ZSTD_decompressStream(context_.get(), to, from); });
    }

private:
    std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{::ZSTD_createDCtx(), &::ZSTD_freeDCtx};
};

class zstd_compressor {
public:
    /// Any number of threads but 0 gives the same bytes. They start when the first block proves not to be the last.
    explicit zstd_compressor(std::size_t threads) {
        if (!context_) throw std::bad_alloc();
        constexpr std::size_t most_threads = 16;
        constexpr int job_size = 2 << 20;
        ::ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
        // A library that was built without threads refuses these two, and works on the caller's.
        ::ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, static_cast<int>(std::min(threads, most_threads)));
        ::ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_jobSize, job_size);
    }

    codec_step step(std::string_view& in, std::span<char>& out, bool ends) {
        return run_zstd(in, out, [&](auto* to, auto* from) {
            return ::ZSTD_compressStream2(context_.get(), to, from, ends ? ZSTD_e_end : ZSTD_e_continue);
        });
    }

private:
    std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{::ZSTD_createCCtx(), &::ZSTD_freeCCtx};
};

} // namespace penstock::detail
