#include "doctor/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/yaml.h"

namespace greenlight::doctor {

Result<std::unique_ptr<Bundle>> Bundle::Create(const std::string& path, std::string_view version) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return FailErrno("create", path);
  const std::string_view name = BaseName(path);
  auto bundle = std::make_unique<Bundle>(std::move(file), std::string(name.substr(0, name.find('.', 1))));
  bundle->Write("version", Format("Greenlight\n{}\nbundle format 1\n", version));
  return bundle;
}

Bundle::Bundle(Fd file, std::string folder)
    : file_(std::move(file)), folder_(std::move(folder)), archive_(archive_write_new(), archive_write_free) {
  archive_write_add_filter_gzip(archive_.get());
  archive_write_set_format_gnutar(archive_.get());
  Check(archive_write_open_fd(archive_.get(), file_.get()) == ARCHIVE_OK);
}

void Bundle::TakeObjects(const std::string& file, const JsonArray& objects) {
  Write(file, WriteYaml(JsonObject{{"apiVersion", "v1"}, {"items", redactor_.CleanObject(objects)}, {"kind", "List"}}));
}

void Bundle::TakeText(const std::string& file, std::string_view text) { Write(file, redactor_.Clean(text)); }

Result<> Bundle::Close() {
  Write("must-gather.stderr.log", Join(problems_, "\n") + "\n");
  Write("must-gather.log", Join(written_, "\n") + "\n");
  Check(archive_write_close(archive_.get()) == ARCHIVE_OK);
  return result_;
}

void Bundle::Write(const std::string& file, std::string_view content) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), JoinPath(folder_, BaseName(file)).c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
  archive_entry_set_size(entry.get(), std::ssize(content));
  archive_entry_set_mtime(entry.get(), WallClock::to_time_t(WallClock::now()), 0);
  Check(archive_write_header(archive_.get(), entry.get()) >= ARCHIVE_WARN &&
        archive_write_data(archive_.get(), content.data(), content.size()) == std::ssize(content));
  written_.push_back(file);
}

void Bundle::Check(bool succeeded) {
  if (succeeded || !result_) return;
  errno = archive_errno(archive_.get());
  result_ = FailErrno("write", "the bundle");
}

}  // namespace greenlight::doctor
