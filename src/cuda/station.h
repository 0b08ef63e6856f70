#pragma once

#include <vector>

#include "cuda/ferry.h"
#include "cuda/kernels.h"
#include "cuda/member_state.h"
#include "cuda/resident_model.h"
#include "cuda/workspace.h"

namespace hornbeam::cuda {

// What all of a cluster member's passes share: its data on the card, and the arguments of the next
// launch, which each pass changes as it needs. Its card must be current for all calls.
class Station {
 public:
  Station(const TrainingProblem& source, int card_number, const Tuning& limits, Workers& workers);

  const TrainingProblem& problem() const { return resident_->source(); }
  const Card& card() const { return card_; }
  Stream& stream() { return resident_->stream(); }
  Launcher launcher(const Wave& own) { return {stream().handle(), card_, tuning, capacity, own}; }
  Launcher launcher() { return launcher(wave); }

  Desk* desk_on_card() const { return desk_on_card_.data(); }
  void send_desk() { ferry.send(desk_on_card(), &desk); }

  // The array's contents are lost if it must grow.
  template <class T>
  T* room(DeviceArray<T>& array, int64_t size) {
    if (array.size() < size) {
      if (array.size() > 0) ferry.wait();
      array = {};
      array = DeviceArray<T>(size);
    }
    return array.data();
  }

  template <class T>
  T* send(DeviceArray<T>& array, const std::vector<T>& values) {
    ferry.send(room(array, std::ssize(values)), values.data(), std::ssize(values));
    return array.data();
  }

 private:
  void enter_model(const Arrays& arrays);

  Card card_;
  std::shared_ptr<ResidentProblem> resident_;
  Workspace workspace_;
  DeviceArray<Desk> desk_on_card_{1};

 public:
  const int ordinal;
  const Tuning tuning;
  Capacity capacity;
  Wave wave;
  Desk desk;
  TreeRecord* round_records = nullptr;  // Where the derivatives leave each output's maxima.
  bool losses_are_current = false;
  ResidentModel model;
  Ferry ferry{stream()};
};

}  // namespace hornbeam::cuda
