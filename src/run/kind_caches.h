#pragma once

#include "run/model/check_source.h"
#include "run/model/state_store.h"
#include "run/pods/pods.h"

namespace kh::run {

/// Where one kind's specs are read, its results stored and its pods found.
struct KindCaches {
  Kind kind;
  CheckSource& source;
  StateStore& store;
  Pods& pods;
};

}  // namespace kh::run
