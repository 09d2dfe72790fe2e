#include "support/python_peer.hpp"

#include <penstock/mail.hpp>
#include <penstock/xlsx.hpp>

namespace test::mailing {

using note = row<field<"text", string>>;

python_peer const& office() {
    static python_peer const peer("connectors/mail/post_office.py");
    return peer;
}

/// Starts a server, and gives the options for a message to it.
ps::mail_options through(vector<string> server) {
    server.insert(server.begin(), "start");
    string const url = office().ask(server);
    return {.ca_file = office().ask({"ca_file"}), .from = "job@a.test", .server = url, .to = {"ann@b.test"}};
}

void write_notes(ps::any_sink const& target, string const& csv = "text\nhello\n") {
    (from_csv<note>(csv) | ps::write(target)).run();
}

string outcome(ps::mail_options const& options, string const& csv = "text\nhello\n") {
    return error_of([&] { write_notes(ps::csv(ps::mail(options).attachment("r.csv")), csv); });
}

string const plain_message = "From: |job@a.test\nTo: |ann@b.test\n[multipart/mixed]\n[text/plain]\n"
                             "[text/csv r.csv]\ntext\nhello\n";

ps::any_sink both(ps::any_sink const& first, ps::any_sink const& second) {
    return ps::detail::sink_group{{first, second}};
}

TEST_CASE("mail arrives over plain SMTP, STARTTLS and TLS") {
    struct route {
        vector<string> server;
        ps::starttls starttls;
        string seen;
    };
    for (route const& each : vector<route>{
             {{"plain"}, ps::starttls::automatic, "plain, user None"},
             {{"starttls"}, ps::starttls::automatic, "encrypted, user None"},
             {{"starttls"}, ps::starttls::never, "plain, user None"},
             {{"starttls", "job", "pä:ss"}, ps::starttls::automatic, "encrypted, user job"},
             {{"tls", "job", "pä:ss"}, ps::starttls::automatic, "encrypted, user job"},
         }) {
        ps::mail_options options = through(each.server);
        options.starttls = each.starttls;
        if (each.server.size() > 1) options.user = each.server[1], options.password = each.server[2];
        REQUIRE(outcome(options) == "no error");
        CHECK(office().ask({"envelopes"}) == "job@a.test to ann@b.test, " + each.seen + "\n");
        CHECK(office().ask({"last"}) == plain_message);
    }
}

TEST_CASE("a password goes only over verified TLS, and into no message") {
    struct route {
        string security;
        bool trusts;
        string words;
        bool logs_in;
    };
    for (route const& each : vector<route>{{"plain", true, "STARTTLS", false},
                                           {"starttls", false, ".ca_file", false},
                                           {"tls", false, ".ca_file", false},
                                           {"starttls", true, "Login denied", true}}) {
        ps::mail_options options = through({each.security, "job", "right"});
        options.server.insert(options.server.find("127"), "job:hunter2@");
        if (!each.trusts) options.ca_file.clear();
        string const message = outcome(options);
        CHECK_THAT(message, has("committed but not delivered: smtp") && has(each.words) && !has("hunter2"));
        CHECK(office().ask({"logins"}).empty() != each.logs_in);
        CHECK(office().ask({"envelopes"}).empty());
    }
    ps::mail_options options = through({"plain"});
    options.starttls = ps::starttls::required;
    CHECK_THAT(outcome(options), has("STARTTLS"));
}

TEST_CASE("a line with only a dot does not end the message") {
    folder const files;
    string const lines = "top\r\n.\r\n.5\r\nend\r\n";
    ps::mail_options options = through({"plain"});
    options.files = {files.put("dots.txt", lines)};
    options.text = lines;
    REQUIRE(outcome(options) == "no error");
    CHECK_THAT(office().ask({"last"}), has("[text/plain]\n" + lines + "[") && has("[text/plain dots.txt]\n" + lines));
}

TEST_CASE("one message holds several formats, files and both bodies, and no blind recipient") {
    folder const files;
    files.put("a.pdf", "\xFF%PDF\n");
    files.put("b.pdf", "");
    ps::mail_options options = through({"plain"});
    options.bcc = {"boss@c.test", "ann@b.test"};
    options.cc = {"\"Lee, Bo\" <bo@b.test>", " Zoë Ñ <zoe@b.test> "};
    options.eml = files / "copy.eml";
    options.files = {files / "*.pdf"};
    options.html = "<p>é</p>\n";
    options.reply_to = {"desk@a.test"};
    options.text = "é\n";
    ps::mail const report(options);
    write_notes(both(ps::csv(report.attachment("r.csv")), ps::tsv(report.attachment("r.tsv"), {.crlf = true})),
                "text\n=6*7\n");
    CHECK(office().ask({"envelopes"}) ==
          "job@a.test to ann@b.test bo@b.test zoe@b.test boss@c.test, plain, user None\n");
    string const expected = "From: |job@a.test\nTo: |ann@b.test\nCc: Lee, Bo|bo@b.test; Zoë Ñ|zoe@b.test\n"
                            "Reply-To: |desk@a.test\n[multipart/mixed]\n[multipart/alternative]\n"
                            "[text/plain]\né\r\n[text/html]\n<p>é</p>\r\n[text/csv r.csv]\ntext\n'=6*7\n"
                            "[text/tab-separated-values r.tsv]\ntext\r\n'=6*7\r\n"
                            "[application/pdf a.pdf]\n\\xff%PDF\n[application/pdf b.pdf]\n";
    CHECK(office().ask({"last"}) == expected);
    CHECK(office().ask({"read", options.eml}) == expected);
    CHECK_THAT(error_of([&] { write_notes(both(ps::csv(report.attachment("r")), ps::tsv(report.attachment("r")))); }),
               has("two outputs"));
}

TEST_CASE("the same rows arrive as a workbook and as CSV") {
    ps::mail const report(through({"starttls"}));
    write_notes(both(ps::xlsx(report.attachment("Übersicht.xlsx")), ps::csv(report.attachment("r.csv"))),
                "text\n=6*7\nZoë\n");
    CHECK(office().ask({"cells", "Übersicht.xlsx"}) == "s:text s:=6*7 s:Zoë");
    CHECK(office().ask({"last"}).ends_with("[text/csv r.csv]\ntext\n'=6*7\nZoë\n"));
}

TEST_CASE("any subject and file name stays text") {
    folder const files;
    vector<string> const pieces{"a", "é", "売", "😀", " x", "\"", "\\", "=?UTF-8?B?eA==?=", ";", "%41", "'", "<b@c>"};
    std::mt19937 random(4);
    for (std::size_t length = 0; length < 60; ++length) {
        string text = "r";
        for (std::size_t i = 0; i < length; ++i) text += pieces[random() % pieces.size()];
        ps::mail const saved({.eml = files / "m.eml", .from = "j@a.test", .subject = text, .to = {"a@b.test"}});
        // Python decodes what looks like an encoded word even inside an encoded file name.
        string name = text + ".csv";
        std::erase(name, '?');
        write_notes(ps::csv(saved.attachment(name)));
        CHECK_THAT(office().ask({"read", files / "m.eml"}), has("Subject: " + text + "\n") && has(" " + name + "]"));
    }
    ps::mail const saved({.eml = files / "m.eml",
                          .from = "J\r\nX: y <j@a.test>",
                          .subject = "Hi\r\nBcc: eve@c.test",
                          .to = {"a@b.test"}});
    write_notes(ps::csv(saved.attachment("r\nX: y")));
    CHECK_THAT(office().ask({"read", files / "m.eml"}),
               has("From: J  X: y|j@a.test\nTo: |a@b.test\nSubject: Hi  Bcc: eve@c.test\n[") && has(" r X: y]"));
}

TEST_CASE("a large attachment arrives whole, and each run computes its subject") {
    string csv = "text\n";
    for (int i = 0; i < 30'000; ++i) csv += fmt::format("row {:060}\n", i);
    ps::mail_options options = through({"tls"});
    ps::date day(2024, 2, 28);
    options.subject = [&] { return day; };
    auto const job = from_csv<note>(csv) | ps::write(ps::any_sink(ps::csv(ps::mail(options).attachment("r.csv"))));
    for (string const subject : {"2024-02-29", "2024-03-01"}) {
        day = day + std::chrono::days(1);
        job.run({.threads = 3});
        string const message = office().ask({"last"});
        CHECK_THAT(message.substr(0, 200), has("Subject: " + subject));
        CHECK(message.ends_with("[text/csv r.csv]\n" + csv));
    }
}

TEST_CASE("a run that fails sends and saves nothing") {
    folder const files;
    ps::mail_options options = through({"plain"});
    options.eml = files / "m.eml";
    CHECK_THAT(outcome(options, "text\nhello\n\"open\n"), has("never closed"));
    options.files = {files / "missing.pdf"};
    CHECK_THAT(outcome(options), has("missing.pdf: cannot open") && !has("committed"));
    CHECK(files.listing().empty());
    CHECK(office().ask({"envelopes"}).empty());
}

TEST_CASE("a refusal comes after the commit, with the server's words") {
    folder const files;
    ps::mail_options options = through({"plain"});
    options.eml = files / "m.eml";
    options.cc = {"nobody@b.test"};
    CHECK_THAT(outcome(options), has("committed but not delivered") && has("550 no mailbox nobody@b.test"));
    CHECK(files.listing() == "m.eml");
    options.cc.clear();
    options.from = "spam@a.test";
    CHECK_THAT(outcome(options), has("committed but not delivered") &&
                                     has(R"("554-this looks like spam" "554 see our rules")") &&
                                     !has("may have arrived"));
    CHECK(office().ask({"envelopes"}).empty());
}

TEST_CASE("a message whose reply is lost may have arrived") {
    ps::mail_options options = through({"plain"});
    options.from = "mute@a.test";
    options.timeout = {};
    CHECK_THAT(outcome(options), has("it may have arrived"));
    CHECK(office().ask({"envelopes"}) == "mute@a.test to ann@b.test, plain, user None\n");
}

TEST_CASE("wrong options are refused before anything is read") {
    ps::mail_options const good = through({"plain"});
    using change = std::function<void(ps::mail_options&)>;
    vector<std::pair<change, string>> cases{
        {[](auto& o) { o.server.clear(); }, "needs a .server"},
        {[](auto& o) { o.server.erase(0, 7); }, "starts with smtp://"},
        {[](auto& o) { o.server += "x"; }, "not a valid URL"},
        {[](auto& o) { o.from.clear(); }, "needs a .from"},
        {[](auto& o) { o.to.clear(); }, "needs an address"},
        {[](auto& o) { o.subject = "caf\xE9"; }, ".subject is not UTF-8"},
        {[](auto& o) { o.password = "p"; }, "both a .user and a .password"},
        {[](auto& o) { o.user = o.password = "p", o.starttls = ps::starttls::never; }, "only sent over TLS"},
    };
    for (string const address : {"", "ann", "a@b.test, c@d.test", "a@b.test, C <c@d.test>", "zoë@b.test",
                                 "\"A\" <a@b.test>, \"C\" <c@d.test>", "a@b.test\r\nDATA", "<>", "a@"})
        cases.emplace_back([address](auto& o) { o.to = {address}; }, "is not one address");
    for (auto const& [apply, words] : cases) {
        ps::mail_options options = good;
        apply(options);
        CHECK_THAT(outcome(options, "\"unreadable"), has(words));
    }
}

} // namespace test::mailing
