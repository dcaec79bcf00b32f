#include "jfr/service/outlets/with_push/http_client.hpp"

#include <curl/curl.h>

#include "jfr/service/outlets/loaded_library.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

struct Libcurl : LoadedLibrary {
  Libcurl() : LoadedLibrary("libcurl.so.4") {}

  NFR_LIBRARY_FUNCTION(curl_easy_init);
  NFR_LIBRARY_FUNCTION(curl_easy_cleanup);
  NFR_LIBRARY_FUNCTION(curl_easy_setopt);
  NFR_LIBRARY_FUNCTION(curl_easy_getinfo);
  NFR_LIBRARY_FUNCTION(curl_easy_strerror);
  NFR_LIBRARY_FUNCTION(curl_slist_append);
  NFR_LIBRARY_FUNCTION(curl_slist_free_all);
  NFR_LIBRARY_FUNCTION(curl_multi_init);
  NFR_LIBRARY_FUNCTION(curl_multi_cleanup);
  NFR_LIBRARY_FUNCTION(curl_multi_add_handle);
  NFR_LIBRARY_FUNCTION(curl_multi_remove_handle);
  NFR_LIBRARY_FUNCTION(curl_multi_perform);
  NFR_LIBRARY_FUNCTION(curl_multi_poll);
  NFR_LIBRARY_FUNCTION(curl_multi_wakeup);
  NFR_LIBRARY_FUNCTION(curl_multi_info_read);
};

class CurlClient final : public HttpClient {
 public:
  explicit CurlClient(Libcurl library)
      : lib_(std::move(library)), easy_(lib_.curl_easy_init()), multi_(lib_.curl_multi_init()) {}
  CurlClient(const CurlClient&) = delete;
  ~CurlClient() override {
    if (is_posting_) lib_.curl_multi_remove_handle(multi_, easy_);
    lib_.curl_easy_cleanup(easy_);
    lib_.curl_multi_cleanup(multi_);
    lib_.curl_slist_free_all(headers_);
  }

  bool is_usable() const { return easy_ != nullptr && multi_ != nullptr; }

  void begin(const HttpPost& post) override {
    // CURLOPT_QUICK_EXIT, from 7.87 on. Without it the end of a request waits for a name server.
    constexpr auto kLeaveResolver = static_cast<CURLoption>(322);
    refusal_ = CURLE_OK;
    answer_.clear();
    answer_.reserve(kMaxAnswer);
    problem_[0] = '\0';
    lib_.curl_easy_setopt(easy_, kLeaveResolver, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, problem_);
    set(CURLOPT_URL, post.url.c_str());
    set(CURLOPT_USERAGENT, "nfr/" NFR_VERSION);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(post.timeout / kMillisecond));
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(post.body.size()));
    set(CURLOPT_POSTFIELDS, post.body.data());
    set(CURLOPT_WRITEFUNCTION, &CurlClient::take);
    set(CURLOPT_WRITEDATA, &answer_);
    set(CURLOPT_USERPWD, post.user_and_password.empty() ? nullptr : post.user_and_password.c_str());
    set_headers(post.headers);
    set_pem(CURLOPT_CAINFO_BLOB, post.authorities);
    if (!post.authorities.empty())
      lib_.curl_easy_setopt(easy_, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    set_pem(CURLOPT_SSLCERT_BLOB, post.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, post.key.empty() ? post.certificate : post.key);
    // Or OpenSSL would ask the terminal for the password of a key.
    set(CURLOPT_KEYPASSWD, "");
    if (refusal_ == CURLE_OK && lib_.curl_multi_add_handle(multi_, easy_) != CURLM_OK)
      refusal_ = CURLE_OUT_OF_MEMORY;
    is_posting_ = true;
  }

  bool is_posting() const override { return is_posting_; }

  std::optional<HttpAnswer> await(const std::function<bool()>& must_stop) override {
    constexpr int kLongestWait = 60'000;
    int count = 0;
    while (refusal_ == CURLE_OK) {
      if (lib_.curl_multi_perform(multi_, &count) != CURLM_OK) return end(CURLE_OUT_OF_MEMORY);
      if (const CURLMsg* message = lib_.curl_multi_info_read(multi_, &count))
        return end(message->data.result);
      if (must_stop()) return std::nullopt;
      lib_.curl_multi_poll(multi_, nullptr, 0, kLongestWait, nullptr);
    }
    return end(refusal_);
  }

  void wake() override { lib_.curl_multi_wakeup(multi_); }

 private:
  static constexpr size_t kMaxAnswer = 16 * kKilobyte;

  // Taking less than there is ends the transfer.
  static size_t take(const char* data, size_t, size_t size, void* into) {
    std::string& answer = *static_cast<std::string*>(into);
    const size_t taken = std::min(size, kMaxAnswer - answer.size());
    answer.append(data, taken);
    return taken;
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    if (refusal_ == CURLE_OK) refusal_ = lib_.curl_easy_setopt(easy_, option, value);
  }

  void set_pem(CURLoption option, std::string pem) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_headers(const std::vector<std::string>& headers) {
    lib_.curl_slist_free_all(std::exchange(headers_, lib_.curl_slist_append(nullptr, "Expect:")));
    for (const std::string& header : headers) {
      if (headers_ == nullptr || lib_.curl_slist_append(headers_, header.c_str()) == nullptr)
        refusal_ = CURLE_OUT_OF_MEMORY;
    }
    set(CURLOPT_HTTPHEADER, headers_);
  }

  // A status counts even if the rest of the answer broke off: the server has made up its mind.
  HttpAnswer end(CURLcode result) {
    constexpr long kFirstFinalStatus = 200;
    lib_.curl_multi_remove_handle(multi_, easy_);
    is_posting_ = false;
    long status = 0;
    if (refusal_ == CURLE_OK) lib_.curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
    if (status < kFirstFinalStatus)
      return {0, problem_[0] != '\0' ? problem_ : lib_.curl_easy_strerror(result)};
    const char* type = nullptr;
    curl_off_t seconds = 0;
    lib_.curl_easy_getinfo(easy_, CURLINFO_CONTENT_TYPE, &type);
    lib_.curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &seconds);
    return {static_cast<int>(status), answer_, type != nullptr ? type : "",
            std::clamp<Nanos>(seconds, 0, kDay / kSecond) * kSecond};
  }

  const Libcurl lib_;
  CURL* const easy_;
  CURLM* const multi_;
  curl_slist* headers_ = nullptr;
  bool is_posting_ = false;
  // Why the request could not begin.
  CURLcode refusal_ = CURLE_OK;
  std::string answer_;
  char problem_[CURL_ERROR_SIZE] = "";
};

}  // namespace

Result<std::unique_ptr<HttpClient>> make_http_client() {
  const Libcurl library;
  if (!library.status()) return Error{library.status().error().message + ". Debian's package is libcurl4"};
  auto client = std::make_unique<CurlClient>(library);
  if (!client->is_usable()) return Error{"libcurl cannot be set up"};
  return client;
}

}  // namespace nfr::jfr
