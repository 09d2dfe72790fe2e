#pragma once

#include <penstock/formats/xlsx/options.hpp>
#include <penstock/io/byte_stream.hpp>
#include <penstock/io/scratch_file.hpp>

#include <zip.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>

// The zip file around a workbook's parts.
namespace penstock::detail::excel {

/// A C library's object with the function that frees it.
template <auto Free>
struct free_with {
    template <class T>
    void operator()(T* object) const {
        Free(object);
    }
};
using zip_handle = std::unique_ptr<zip_t, free_with<zip_discard>>;

/// Offers libzip bytes that can be read by position. It must outlive the archive that uses it.
class zip_feed {
public:
    using fetch = std::function<void(char* into, std::size_t count, std::uint64_t offset)>;

    zip_feed(std::uint64_t size, fetch read_at) : size_(size), read_at_(std::move(read_at)) { zip_error_init(&error_); }
    zip_feed(zip_feed const&) = delete;
    zip_feed& operator=(zip_feed const&) = delete;
    ~zip_feed() { zip_error_fini(&error_); }

    std::unique_ptr<zip_source_t, free_with<zip_source_free>> source() {
        auto const call = [](void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
            return static_cast<zip_feed*>(self)->serve(data, size, command);
        };
        zip_source_t* const made = zip_source_function_create(call, this, &error_);
        if (made == nullptr) throw std::bad_alloc();
        return std::unique_ptr<zip_source_t, free_with<zip_source_free>>(made);
    }

    /// Throws what a read has thrown, which could not pass through libzip.
    void rethrow() const {
        if (problem_) std::rethrow_exception(problem_);
    }

private:
    zip_int64_t serve(void* data, zip_uint64_t size, zip_source_cmd_t command) {
        switch (command) {
        case ZIP_SOURCE_OPEN: at_ = 0; return 0;
        case ZIP_SOURCE_READ: return read(static_cast<char*>(data), std::min<std::uint64_t>(size, size_ - at_));
        case ZIP_SOURCE_STAT: {
            auto* const facts = static_cast<zip_stat_t*>(data);
            zip_stat_init(facts);
            facts->size = size_;
            facts->valid = ZIP_STAT_SIZE;
            return sizeof *facts;
        }
        case ZIP_SOURCE_SEEK: {
            zip_int64_t const to = zip_source_seek_compute_offset(at_, size_, data, size, &error_);
            if (to >= 0) at_ = static_cast<std::uint64_t>(to);
            return to < 0 ? -1 : 0;
        }
        case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(at_);
        case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, size);
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        case ZIP_SOURCE_CLOSE:
        case ZIP_SOURCE_FREE: return 0;
        default: zip_error_set(&error_, ZIP_ER_OPNOTSUPP, 0); return -1;
        }
    }

    zip_int64_t read(char* into, std::size_t count) {
        try {
            if (count > 0) read_at_(into, count, at_);
        } catch (...) {
            problem_ = std::current_exception();
            zip_error_set(&error_, ZIP_ER_READ, EIO);
            return -1;
        }
        at_ += count;
        return static_cast<zip_int64_t>(count);
    }

    std::uint64_t size_;
    fetch read_at_;
    std::uint64_t at_ = 0;
    zip_error_t error_{};
    std::exception_ptr problem_;
};

/// A zip file that is being read, by one thread at a time.
class archive {
public:
    archive(input from, xlsx_options const& options)
        : name_(from.name), max_expanded_(options.max_expanded_size),
          max_held_(std::min<std::uint64_t>(options.max_held_size, UINT32_MAX)),
          bytes_(by_position(std::move(from), max_expanded_, ".max_expanded_size")),
          feed_(bytes_->size().value_or(0),
                [this](char* into, std::size_t count, std::uint64_t at) { bytes_->read_at(into, count, at); }) {
        auto source = feed_.source();
        zip_.reset(zip_open_from_source(source.get(), ZIP_RDONLY, nullptr));
        if (!zip_) refuse_file();
        [[maybe_unused]] auto* const owned_by_zip = source.release();
        if (bytes_->size() == 0U) refuse_file(); // libzip takes that for a new archive.
    }

    std::string const& name() const { return name_; }
    void check_unchanged() const { bytes_->check_unchanged(); }

    [[noreturn]] void refuse_part(std::string_view part, std::string_view why) const {
        feed_.rethrow();
        check_unchanged();
        fail(cause::data, "{}: the workbook is damaged in {}: {}", name_, excerpt(part), why);
    }

    /// One file in the archive, expanded as it is read. Its checksum is checked at its end.
    class part final : public byte_reader {
    public:
        /// `is_held` says that what it holds will be kept in memory.
        part(archive& owner, std::string path, bool is_held) : owner_(owner), path_(std::move(path)) {
            zip_stat_t facts;
            // Names ignore case, but only an exact one is found without a search of all.
            if (zip_stat(owner.zip_.get(), path_.c_str(), 0, &facts) != 0 &&
                zip_stat(owner.zip_.get(), path_.c_str(), ZIP_FL_NOCASE, &facts) != 0)
                refuse("this part is missing");
            left_ = facts.size;
            if (is_held && left_ > owner.max_held_) refuse_size("max_held_size", owner.max_held_);
            if (left_ > owner.max_expanded_ - owner.expanded_) refuse_size("max_expanded_size", owner.max_expanded_);
            owner.expanded_ += left_;
            file_.reset(zip_fopen_index(owner.zip_.get(), facts.index, 0));
            if (!file_) refuse(zip_strerror(owner.zip_.get()));
        }

        std::size_t read(char* into, std::size_t most) override {
            zip_int64_t const count = zip_fread(file_.get(), into, most);
            if (count < 0) refuse(zip_file_strerror(file_.get()));
            if (std::cmp_greater(count, left_)) refuse("it is larger than the zip file says");
            left_ -= static_cast<std::uint64_t>(count);
            return static_cast<std::size_t>(count);
        }

        /// Appends all that is left.
        void read_rest(buffer<char>& text) {
            while (read_into(text, std::size_t{64} << 10) > 0) {}
        }

        [[noreturn]] void refuse(std::string_view why) const { owner_.refuse_part(path_, why); }

    private:
        [[noreturn]] void refuse_size(std::string_view option, std::uint64_t limit) const {
            fail(cause::data, "{}: {} expands to {} bytes, which goes past the .{} of {}", owner_.name_, excerpt(path_),
                 left_, option, limit);
        }

        archive& owner_;
        std::string path_;
        std::uint64_t left_ = 0;
        std::unique_ptr<zip_file_t, free_with<zip_fclose>> file_;
    };

private:
    [[noreturn]] void refuse_file() const {
        feed_.rethrow();
        std::string start(std::min<std::uint64_t>(bytes_->size().value_or(0), 4), '\0');
        bytes_->read_at(start.data(), start.size(), 0);
        fail(cause::data, "{}: {}", name_,
             start.empty()                 ? "the input is empty"
             : start.starts_with("PK")     ? "the workbook is cut off or damaged: its zip directory cannot be read"
             : start == "\xD0\xCF\x11\xE0" ? "this is an old .xls workbook or has a password; save it as plain .xlsx"
                                           : "this is not an XLSX workbook; it starts as no zip file does");
    }

    std::string name_;
    std::uint64_t max_expanded_;
    std::uint64_t max_held_;
    std::uint64_t expanded_ = 0;
    std::unique_ptr<byte_reader> bytes_;
    zip_feed feed_;
    zip_handle zip_;
};

} // namespace penstock::detail::excel
