#include "host/change_watcher.h"

#include <linux/netlink.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace greenlight::host {
namespace {

Fd OpenUevents() {
  Fd events(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl kernel{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (bind(events.get(), reinterpret_cast<const sockaddr*>(&kernel), sizeof kernel) != 0) return Fd();
  return events;
}

}  // namespace

ChangeWatcher::ChangeWatcher(Host host)
    : host_(std::move(host)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      uevents_(OpenUevents()) {}

void ChangeWatcher::Watch(std::string_view folder, std::string_view prefix) {
  const int watch =
      inotify_add_watch(inotify_.get(), host_.Locate(folder).c_str(), IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE);
  if (watch >= 0 && !Contains(prefixes_[watch], prefix)) prefixes_[watch].emplace_back(prefix);
}

void ChangeWatcher::Wake() const { eventfd_write(wake_.get(), 1); }

bool ChangeWatcher::Wait(Duration timeout) {
  const Steady::time_point deadline = Steady::now() + timeout;
  std::array<pollfd, 3> sources{{{wake_.get(), POLLIN, 0}, {inotify_.get(), POLLIN, 0}, {uevents_.get(), POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), static_cast<int>(TimeLeft(deadline).count())) > 0) {
    eventfd_t count = 0;
    const bool woken = eventfd_read(wake_.get(), &count) == 0;
    const bool files = FilesChanged();
    const bool devices = DevicesChanged();
    if (woken || files || devices) return true;
    if (Steady::now() >= deadline) break;
  }
  return false;
}

bool ChangeWatcher::FilesChanged() {
  bool changed = false;
  alignas(inotify_event) std::array<char, 8192> buffer;
  for (ssize_t size = 0; (size = read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + at);
      const auto matches = [&](const std::string& prefix) { return std::string_view(event->name).starts_with(prefix); };
      changed |= event->len == 0 || std::ranges::any_of(prefixes_[event->wd], matches);
      at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    }
  }
  return changed;
}

bool ChangeWatcher::DevicesChanged() {
  bool changed = false;
  std::array<char, 8192> buffer;
  for (ssize_t size = 0; (size = recv(uevents_.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    const std::string_view event(buffer.data(), size);
    changed |= event.contains("SUBSYSTEM=pci") || event.contains("SUBSYSTEM=module");
  }
  return changed;
}

}  // namespace greenlight::host
