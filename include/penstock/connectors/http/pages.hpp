#pragma once

#include <penstock/connectors/http/client.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace penstock::detail {

/// The pages of one source during one run. Each is fetched whole, so a try that breaks off gives no rows.
class http_pages {
public:
    http_pages(std::shared_ptr<http_endpoint const> const& target, cancellation const& stop)
        : target_(target), client_(target, stop), request_(target->request()) {
        if (options().paging.start) options().paging.start(request_);
        is_new(request_);
    }

    /// Of the latest page, from 1.
    std::size_t number() const { return number_; }

    /// The next response, which there must be.
    http_reply next_reply() {
        if (++number_ > options().max_pages)
            fail(cause::data, "{}: there are more pages than the .max_pages of {}", target_->name, options().max_pages);
        http_reply reply = client_.send({name(), request_.url, client_.method(!request_.body.empty()),
                                         "application/json", spooled_bytes::copy_of(request_.body), number_});
        has_more_ = options().paging.next && located([&] { return advance(reply.load()); });
        return reply;
    }

    /// The next page that has content, as the format is to read it.
    std::optional<input> next_input() {
        while (has_more_) {
            http_reply reply = next_reply();
            if (reply.head.status == 204 || (options().paging.next && trimmed(reply.head.body).empty())) continue;
            if (!options().parse)
                return input{name(), std::make_unique<spool_reader>(spooled_bytes::all_of(reply.bytes))};
            auto parsed = std::make_shared<std::string const>(located([&] { return options().parse(reply.load()); }));
            return input{name(), std::make_unique<memory_reader>(std::move(parsed))};
        }
        return std::nullopt;
    }

private:
    http_options const& options() const { return target_->options; }

    /// It ends as the URL's path does, whose extension counts.
    std::string name() const {
        return options().paging.next ? fmt::format("page {} of {}", number_, target_->name) : target_->name;
    }

    template <class Action>
    std::invoke_result_t<Action> located(Action action) const {
        try {
            return action();
        } catch (error const& problem) {
            fail(problem.why(), "{}: {}", name(), problem.what());
        }
    }

    bool is_new(http_request const& request) {
        return asked_.insert(std::hash<std::string>{}(request.url + ' ' + request.body)).second;
    }

    bool advance(http_response const& response) {
        bool const has_more = options().paging.next(response, request_);
        if (options().paging.pages_differ && std::exchange(last_body_, response.body) == response.body)
            fail(cause::data, "it is the same as the page before, so the server ignores the paging .parameter");
        if (has_more && !is_new(request_))
            fail(cause::data, "it leads to a page that was already read, so the paging would never end");
        return has_more;
    }

    std::shared_ptr<http_endpoint const> target_;
    http_client client_;
    http_request request_;
    bool has_more_ = true;
    std::size_t number_ = 0;
    std::set<std::size_t> asked_;
    std::optional<std::string> last_body_;
};

} // namespace penstock::detail
