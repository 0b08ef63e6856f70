#include "devices/passenger.h"

#include "devices/relay.h"

namespace hornbeam {
namespace {

// Its fit has one thread, so that it asks for one run at a time. The CPU's back end gets more.
class Passenger final : public Relay {
 public:
  Passenger(const TrainingProblem& problem, Fleet& fleet, Convoy& convoy, size_t rider,
            const Ticket& ticket)
      : Relay(problem, fleet, make_lone_harness(fleet.machine())),
        convoy_(convoy),
        rider_(rider),
        ticket_(ticket) {}

  void expect(const Outlook& outlook, Workers& workers) override {
    Workers team = team_for(workers);
    Relay::expect(outlook, team);
    if (!is_on_card()) convoy_.leave(rider_);
  }

  std::vector<RoundResult> run(const TreeSettings& settings, std::span<const RoundPlan> rounds,
                               Workers& workers) override {
    if (is_on_card()) return Relay::run(settings, rounds, workers);
    workers.check_interrupt();
    Workers team = team_for(workers);
    return Relay::run(settings, rounds, team);
  }

 private:
  void choose_device(const Outlook& /*outlook*/, Workers& workers) override {
    if (!has_started()) {
      open_card(ticket_.card, [&] { return convoy_.board(rider_, problem(), workers); });
      move_to_card("it shared the card's launches with other fits of the batch");
    } else if (is_on_card() && card_pace().value_or(Pace()).round > ticket_.slowest_round) {
      move_to_cpu(card_name(ticket_.card) + " was far slower than it had been", workers);
      drop_card();
    }
  }

  Workers team_for(Workers& workers) const {
    return Workers(ticket_.cpu_threads, [&workers] { workers.check_interrupt(); });
  }

  Convoy& convoy_;
  size_t rider_;
  Ticket ticket_;
};

}  // namespace

std::unique_ptr<TrainingBackend> make_passenger(const TrainingProblem& problem, Fleet& fleet,
                                                Convoy& convoy, size_t rider,
                                                const Ticket& ticket) {
  return std::make_unique<Passenger>(problem, fleet, convoy, rider, ticket);
}

}  // namespace hornbeam
