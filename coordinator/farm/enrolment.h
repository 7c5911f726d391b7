// What is kept of a worker from one of its runs to the next, and from one coordinator to another.
#pragma once

#include <string>
#include <vector>

#include "adit/v1/memory.pb.h"
#include "coordinator/farm/worker.h"

namespace adit {

// Returns the enrolment that a hello asks for, with its texts cleaned and cut short. A name or labels in the worker's
// key override those of the hello.
StatusOr<v1::Enrolment> EnrolmentIn(const v1::Hello& hello, const OwnKey& key, const std::string& host);
v1::Enrolment EnrolmentOf(const Worker& worker);
std::string Serialized(const v1::Enrolment& enrolment);  // Equal enrolments give equal bytes.

bool IsSameCard(const v1::DeviceInfo& one, const v1::DeviceInfo& other);

// Returns the cards that a worker has lost since its last run. A card that falls off the bus is usually gone after the
// reboot, and the restarted worker knows nothing of it. No card is missed if the last run was not expected, or if the
// new one says that it is ephemeral.
std::vector<v1::DeviceInfo> MissingCards(const Worker& before, const v1::Enrolment& after, bool says_ephemeral);

}  // namespace adit
