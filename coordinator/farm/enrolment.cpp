#include "coordinator/farm/enrolment.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <set>

#include "common/text.h"

namespace adit {
namespace {

// Copies field by field, so that nothing else in the message is kept.
v1::DeviceInfo CleanedDevice(const v1::DeviceInfo& sent) {
  v1::DeviceInfo info;
  info.set_id(Printable(sent.id(), kMaxLabelBytes));
  info.set_backend(Printable(sent.backend(), kMaxLabelBytes));
  info.set_model(Printable(sent.model(), kMaxLabelBytes));
  info.set_uuid(Printable(sent.uuid(), kMaxLabelBytes));
  info.set_pci(Printable(sent.pci(), kMaxLabelBytes));
  info.set_memory_bytes(sent.memory_bytes());
  info.set_allows_clocks(sent.allows_clocks());
  info.set_tune(v1::Tune_IsValid(sent.tune()) ? sent.tune() : v1::TUNE_OFF);
  return info;
}

Status Validate(const v1::Hello& hello) {
  if (hello.protocol() != kProtocolVersion) {
    return Invalid("the worker speaks protocol {} and the coordinator {}: upgrade the older", hello.protocol(),
                   kProtocolVersion);
  }
  if (hello.name().empty() || hello.name().size() > kMaxNameBytes) {
    return Invalid("a worker's name must have 1 to {} bytes: set --name", kMaxNameBytes);
  }
  if (hello.devices_size() > kMaxDevicesPerWorker) {
    return Invalid("a worker may have {} devices: split them with -d", kMaxDevicesPerWorker);
  }
  if (hello.labels_size() > static_cast<int>(kMaxLabels)) return Invalid("a worker may have {} labels", kMaxLabels);
  std::set<std::string> ids;
  for (const v1::DeviceInfo& device : hello.devices()) {
    const bool is_unique = ids.insert(CleanedDevice(device).id()).second;
    if (device.id().empty() || !is_unique) return Invalid("each device of a worker needs an id of its own");
  }
  return OkStatus();
}

// Clocks cannot be set on a card that is away, so the permission for that is dropped.
v1::DeviceInfo AsAway(const Card& card) {
  v1::DeviceInfo info = card.info;
  info.clear_allows_clocks();
  info.clear_tune();
  return info;
}

}  // namespace

StatusOr<v1::Enrolment> EnrolmentIn(const v1::Hello& hello, const OwnKey& key, const std::string& host) {
  ADIT_TRY(Validate(hello));
  v1::Enrolment enrolment;
  enrolment.set_given_name(Printable(key.name.empty() ? hello.name() : key.name, kMaxNameBytes));
  enrolment.set_node(Printable(hello.node(), kMaxNameBytes));
  enrolment.set_host(host);
  enrolment.set_version(Printable(hello.version(), kMaxLabelBytes));
  for (const auto& [label, value] :
       key.labels.empty() ? Labels(hello.labels().begin(), hello.labels().end()) : key.labels) {
    (*enrolment.mutable_labels())[Printable(label, kMaxLabelBytes)] = Printable(value, kMaxLabelBytes);
  }
  for (const v1::DeviceInfo& sent : hello.devices()) *enrolment.add_devices() = CleanedDevice(sent);
  return enrolment;
}

v1::Enrolment EnrolmentOf(const Worker& worker) {
  v1::Enrolment enrolment;
  enrolment.set_given_name(worker.given_name);
  enrolment.set_node(worker.node);
  enrolment.set_host(worker.host);
  enrolment.set_version(worker.version);
  enrolment.mutable_labels()->insert(worker.labels.begin(), worker.labels.end());
  for (const Card& card : worker.cards) *enrolment.add_devices() = AsAway(card);
  for (const Card& card : worker.missing) *enrolment.add_missing() = AsAway(card);
  return enrolment;
}

std::string Serialized(const v1::Enrolment& enrolment) {
  std::string bytes(enrolment.ByteSizeLong(), '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(bytes.size()));
  google::protobuf::io::CodedOutputStream stream(&array);
  stream.SetSerializationDeterministic(true);
  enrolment.SerializeWithCachedSizes(&stream);
  stream.Trim();
  return bytes;
}

bool IsSameCard(const v1::DeviceInfo& one, const v1::DeviceInfo& other) {
  return one.uuid() == other.uuid() && (!one.uuid().empty() || one.id() == other.id());
}

// Each new card is taken to replace one that is gone, and first of all the one whose slot it has. Whether the
// CPU mines is a choice, so it is neither missed nor a replacement.
std::vector<v1::DeviceInfo> MissingCards(const Worker& before, const v1::Enrolment& after, bool says_ephemeral) {
  if (!before.is_expected || says_ephemeral) return {};
  const auto& present = after.devices();
  std::vector<v1::DeviceInfo> gone;
  std::ptrdiff_t newcomers = present.size() - std::ranges::count(present, "cpu", &v1::DeviceInfo::id);
  for (const Card& card : before.all_cards()) {
    if (card.info.id() == "cpu") continue;
    if (std::ranges::any_of(present, std::bind_front(IsSameCard, std::cref(card.info)))) {
      --newcomers;
    } else {
      gone.push_back(AsAway(card));
    }
  }
  std::ranges::stable_partition(gone, [&](const v1::DeviceInfo& card) {
    return !card.pci().empty() && std::ranges::count(present, card.pci(), &v1::DeviceInfo::pci) > 0;
  });
  gone.erase(gone.begin(), gone.begin() + std::clamp<std::ptrdiff_t>(newcomers, 0, std::ssize(gone)));

  // The remaining cards have been renumbered, so one of them may now have a missing card's id.
  std::set<std::string> ids;
  for (const v1::DeviceInfo& device : present) ids.insert(device.id());
  for (v1::DeviceInfo& card : gone) {
    while (ids.contains(card.id())) card.set_id("was-" + card.id());
    ids.insert(card.id());
  }
  return gone;
}

}  // namespace adit
