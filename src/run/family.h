#pragma once

#include "run/pods.h"
#include "run/source.h"

namespace kh::run {

/// Where one kind's specs are read, its results stored and its pods found.
struct Family {
  Kind kind;
  Source& source;
  Store& store;
  Pods& pods;
};

}  // namespace kh::run
