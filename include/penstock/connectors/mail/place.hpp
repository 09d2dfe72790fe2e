#pragma once

#include <penstock/connectors/mail/message.hpp>
#include <penstock/connectors/mail/smtp.hpp>
#include <penstock/io/place.hpp>

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

/// One message during one run. It is put together when the run prepares, and sent after the commit.
class pending_mail final : public participant {
public:
    pending_mail(mail_options const& options, cancellation stop)
        : message_(options), files_(options.files), eml_(options.eml), stop_(std::move(stop)) {
        if (options.server.empty() && eml_.empty())
            fail(cause::usage, "mail: it needs a .server to send it, or an .eml file to save it in");
        if (!options.server.empty()) server_.emplace(options);
    }

    std::string name() const override { return "mail to " + message_.recipients()[0]; }
    rank order() const override { return rank::delivery; }

    /// Call it once the message is in the transaction: the .eml file joins later, so it is synced after it is filled.
    std::shared_ptr<byte_writer> attach(std::string const& file_name, write_context const& run) {
        std::scoped_lock const lock(mutex_);
        if (!eml_.empty() && !saved_) saved_ = place(eml_).write(run);
        return attachments_.emplace_back(file_name, std::make_shared<spool>()).second;
    }

    void prepare() override {
        std::vector<input> parts;
        parts.reserve(attachments_.size());
        for (auto const& [file_name, bytes] : attachments_)
            parts.push_back({file_name, std::make_unique<spool_reader>(spooled_bytes::all_of(bytes))});
        for (std::string const& pattern : files_)
            for (std::string const& path : matching_files(pattern))
                parts.push_back({std::filesystem::path(path).filename(), open_file(path, {}).bytes});
        message_.write(parts, *text_);
        attachments_.clear();
        if (saved_) save();
    }

    void commit() override {
        if (server_) server_->send(message_, spooled_bytes::all_of(text_), stop_);
    }

private:
    void save() {
        spool_reader from(spooled_bytes::all_of(text_));
        for (buffer<char> block; from.read_into(block, 1 << 18) > 0; block.clear()) saved_->write(block.text());
        saved_->finish();
    }

    mail_message message_;
    std::vector<std::string> files_;
    std::string eml_;
    cancellation stop_;
    std::optional<smtp_server> server_;
    std::mutex mutex_;
    std::shared_ptr<byte_writer> saved_;
    std::vector<std::pair<std::string, std::shared_ptr<spool>>> attachments_;
    std::shared_ptr<spool> text_ = std::make_shared<spool>();
};

class attachment_place final : public place_kind {
public:
    attachment_place(std::shared_ptr<mail_options const> options, std::string file_name)
        : options_(std::move(options)), file_name_(std::move(file_name)) {}

    std::string name() const override { return "mail attachment " + file_name_; }
    bool is_for_spreadsheet() const override { return true; }

    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        std::string const key = fmt::format("mail {}", fmt::ptr(options_.get()));
        run.outputs.reserve(key + ' ' + file_name_, name());
        return run.outputs
            .shared<pending_mail>(key, [&] { return std::make_shared<pending_mail>(*options_, run.outputs.stop()); })
            ->attach(file_name_, run);
    }

private:
    std::shared_ptr<mail_options const> options_;
    std::string file_name_;
};

} // namespace detail

/// A message that each run sends after it has committed, saves as a file, or both. Copies are the same message.
class mail {
public:
    explicit mail(mail_options options) : options_(std::make_shared<mail_options>(std::move(options))) {}

    /// A place to write to. All attachments that one run writes go in one message.
    place attachment(std::string file_name) const { return detail::attachment_place(options_, std::move(file_name)); }

private:
    std::shared_ptr<mail_options const> options_;
};

} // namespace penstock
