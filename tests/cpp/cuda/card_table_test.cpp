// Tables and results that stay on the card.
#include <cstring>

#include "cuda/emulated_card.h"
#include "cuda/tuned.h"
#include "support/draws.h"
#include "support/random_forest.h"

namespace hornbeam::testing {
namespace {

using CardTables = EmulatedCard;

constexpr int64_t kRows = 150;
constexpr int32_t kColumns = 6;

// Any bytes, as a matrix of that type on the host and on the card.
struct Twin {
  Twin(ElementType type, bool by_row, int card, Draws& draws) : words(kRows * kColumns) {
    auto* bytes = reinterpret_cast<std::byte*>(words.data());
    const int64_t size = with_stored_type(type, [&](auto stored) {
      for (int64_t cell = 0; cell < kRows * kColumns; ++cell) {
        if constexpr (std::is_same_v<decltype(stored), Half>) {
          stored.bits = static_cast<uint16_t>(draws.between(0, 0xffff));
        } else if constexpr (std::is_integral_v<decltype(stored)>) {
          stored = static_cast<decltype(stored)>(draws.between(-2, 5));
        } else {
          stored = draws.chance(0.1) ? NAN : draws.between(-4, 10) / 2.0;
        }
        std::memcpy(bytes + cell * sizeof stored, &stored, sizeof stored);
      }
      return int64_t{sizeof stored};
    });
    memory = make_card_array(card, std::ssize(words), words);
    const auto table = [&](const void* data, int place) {
      Table made{kRows, {}, place};
      for (int64_t column = 0; column < kColumns; ++column) {
        made.columns.push_back(
            {static_cast<const std::byte*>(data) + size * column * (by_row ? 1 : kRows),
             size * (by_row ? kColumns : 1), type});
      }
      return made;
    };
    on_host = table(bytes, -1);
    on_card = table(memory.get(), card);
  }

  std::vector<double> words;
  std::shared_ptr<double> memory;
  Table on_host;
  Table on_card;
};

std::vector<double> read(int card, const std::shared_ptr<double>& array, size_t size) {
  std::vector<double> values(size);
  read_card_array(card, array.get(), values);
  return values;
}

TEST_F(CardTables, GiveTheCpusPredictionsAndShapValuesWithoutCrossingTheBus) {
  emulator::set_device_description({.count = 2});
  Problem problem = short_problem({.rows = 300, .features = kColumns, .classes = 3}, 3);
  make_categorical(problem, 0, 5);
  const Ensemble ensemble(problem.fit().model);
  const Params cpu = problem.params;
  Draws draws(1);
  std::vector<double> margins(3 * kRows);
  for (double& margin : margins) margin = draws.normal();
  const auto card_margins = make_card_array(1, 3 * kRows, margins);
  for (int number = 0; number <= static_cast<int>(ElementType::kFloat64); ++number) {
    SCOPED_TRACE(number);
    const Twin twin(static_cast<ElementType>(number), draws.chance(0.5), 1, draws);
    const size_t given = number % 2 == 0 ? margins.size() : 0;
    const std::span<const double> here(margins.data(), given);
    const std::span<const double> there(card_margins.get(), given);
    std::vector<double> scores(3 * kRows);
    std::vector<double> values(scores.size() * (kColumns + 1));
    ensemble.predict(twin.on_host, Scale::kResponse, cpu, scores, here);
    const auto explain = [&](const Subjects& rows, const Params& params, std::span<double> out) {
      ensemble.explanations().shap_values(rows, Cover::kRows, ColumnChoice::kAll, params, out);
    };
    explain({twin.on_host, here}, cpu, values);

    const auto card_scores = make_card_array(1, std::ssize(scores), {});
    const auto card_values = make_card_array(1, std::ssize(values), {});
    emulator::reset_counters();
    ensemble.predict(twin.on_card, Scale::kResponse, {}, {card_scores.get(), scores.size()}, there);
    explain({twin.on_card, there}, {}, {card_values.get(), values.size()});
    EXPECT_EQ(emulator::counters().bytes_to_host, 0U);
    EXPECT_EQ(read(1, card_scores, scores.size()), scores);
    EXPECT_EQ(read(1, card_values, values.size()), values);
  }
}

TEST_F(CardTables, AreLookedUpAsOtherLibrariesDo) {
  Draws draws(3);
  const Twin twin(ElementType::kFloat32, true, 0, draws);
  Model model = random_forest({.features = kColumns, .rounds = 12}, 1);
  const std::vector<double> exact = predictions(model, twin.on_host, Scale::kRaw);
  for (const Lookup lookup : {Lookup::kFloat32Floor, Lookup::kTruncated, Lookup::kZeroIsMissing}) {
    model.encodings[1].lookup = lookup;
    const std::vector<double> expected = predictions(model, twin.on_host, Scale::kRaw);
    EXPECT_NE(expected, exact);
    const auto scores = make_card_array(0, kRows, {});
    Ensemble(model).predict(twin.on_card, Scale::kRaw, {}, {scores.get(), kRows});
    EXPECT_EQ(read(0, scores, kRows), expected);
  }
}

TEST_F(CardTables, GoThroughInChunks) {
  const Model model = short_problem({.rows = 300, .features = kColumns}, 3).fit().model;
  Draws draws(2);
  const Twin twin(ElementType::kFloat32, true, 0, draws);
  const std::vector<double> margins = predictions(model, twin.on_host, Scale::kRaw);
  const Ensemble ensemble(model);
  std::vector<double> scores(kRows);
  std::vector<double> values(kRows * (kColumns + 1));
  ensemble.predict(twin.on_host, Scale::kRaw, {}, scores, margins);
  ensemble.explanations().shap_values({twin.on_host, margins}, Cover::kRows, ColumnChoice::kAll, {},
                                      values);

  const cuda::Tuning tuning{.predict_chunk_bytes = 500, .shap_chunk_bytes = 1500};
  const auto card_margins = make_card_array(0, kRows, margins);
  const std::span<const double> there(card_margins.get(), kRows);
  const auto out = make_card_array(0, std::ssize(values), {});
  Workers workers(1);
  const ShapPlan plan(model, Cover::kRows, false, workers);
  cuda::make_explainer(plan, 0, tuning)
      ->explain({twin.on_card, {kColumns}, {out.get(), values.size()}, there}, workers);
  EXPECT_EQ(read(0, out, values.size()), values);
  emulator::reset_counters();
  cuda::make_predictor(cuda::flatten(model), 0, tuning)
      ->predict({twin.on_card, Scale::kRaw, {out.get(), kRows}, there}, workers);
  EXPECT_GT(emulator::counters().kernel_launches, 6U);
  EXPECT_EQ(read(0, out, kRows), scores);
}

TEST_F(CardTables, AreRefusedIfMisalignedOrOnAnotherCardThanNamed) {
  emulator::set_device_description({.count = 2});
  const Ensemble ensemble(short_problem({.rows = 300, .features = kColumns}, 3).fit().model);
  Draws draws(3);
  Twin twin(ElementType::kFloat32, true, 0, draws);
  for (Column& column : twin.on_card.columns) ++column.data;
  const auto out = make_card_array(0, kRows, {});
  EXPECT_THROW(ensemble.predict(twin.on_card, Scale::kRaw, {}, {out.get(), kRows}), InputError);
  Params params;
  EXPECT_TRUE(works_on_card(1, params));
  EXPECT_FALSE(works_on_card(2, params));
  params.device = "cuda:0";
  EXPECT_THROW(works_on_card(1, params), InputError);
}

}  // namespace
}  // namespace hornbeam::testing
