#include "reference/ops/train.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/train.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kLogits{{"logits", "Each image's score for each class: [N, C]"}};
constexpr Input<std::int64_t> kLabels{{"labels", "Each image's class, as int64: [N]"}};
constexpr Attribute<std::int64_t> kBatch{
    {.name = "batch", .help = "The images in the whole batch", .if_absent = "N", .least = 0, .most = kMaxElements}};
constexpr Output<> kEachLoss{{"losses", "Each image's loss"}};
constexpr Output<> kLogitGradient{{"gradient", "The gradient of the batch's mean loss for the logits"}};
constexpr Input<> kLosses{{"losses", "Each image's loss: [N]"}};

std::int64_t batch_of(const Call& c) { return c.has(kBatch) ? c[kBatch] : c[kLabels].size(); }

void plain_cross_entropy(const Plain& p) {
  const auto [losses, gradient] = reference::cross_entropy(p[kLogits], p[kLabels], batch_of(p.call));
  p.put(kEachLoss, losses);
  p.put(kLogitGradient, gradient);
}

// Each case is followed by the mean of its losses.
void cross_entropies(Cases& cases) {
  for (const ConstView& logits : cases.matrices()) {
    IndexTensor labels({logits.shape()[0]});
    for (std::int64_t image = 0; image < labels.size(); ++image) labels.data()[image] = 7 * image % logits.shape()[1];
    const Case& loss = cases.add().with(kLogits, logits).with(kLabels, cases.keep(std::move(labels)));
    cases.add(*find_operation("mean_loss")).with(kLosses, cases.keep(loss.run(Engine::reference).front()));
  }
}

Operation cross_entropy_row() {
  return {
      .name = "cross_entropy_with_grad",
      .summary = "Each image's softmax cross-entropy, and the gradient of their mean",
      .example = "logits.npy labels.npy -o losses.npy --gradient dx.npy",
      .inputs = {&kLogits, &kLabels},
      .attributes = {&kBatch},
      .outputs = {{&kEachLoss, shape_of<kLabels>}, {&kLogitGradient, shape_of<kLogits>}},
      .fast =
          [](const Call& c, const Options& options) {
            cross_entropy(c[kLogits], c[kLabels], batch_of(c), c[kEachLoss], c[kLogitGradient], options);
          },
      .reference = plain_cross_entropy,
      .cases = {{cross_entropies, "cross_entropy"}},
  };
}

Operation mean_loss_row() {
  return {
      .name = "mean_loss",
      .summary = "Add the images' losses in pairs, and divide by their number",
      .example = "b.npy",
      .inputs = {&kLosses},
      .outputs = {{&kOutput, [](const Call& /*c*/) { return Shape{}; }}},
      .fast = [](const Call& c, const Options& options) { mean_loss(c[kLosses], c[kOutput], options); },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::Tensor{{}, {reference::mean_loss(p[kLosses])}});
          },
  };
}

constexpr Input<> kParameter{{"parameter", "A tensor of any shape"}};
constexpr Input<> kGradient{{"gradient", "The gradient for the parameter"}};
constexpr Input<> kVelocity{
    {.name = "velocity", .help = "Needed exactly when there is momentum; it starts as zeros", .optional = true}};
constexpr Attribute<float> kRate{{"lr", "The learning rate"}};
constexpr Attribute<float> kMomentum{{"momentum", "How much of the velocity stays", 0.0F}};
constexpr Attribute<float> kDecay{{"weight_decay", "How much of the parameter is added to its gradient", 0.0F}};
constexpr Attribute<bool> kNesterov{{"nesterov", "Look ahead along the velocity", false}};
constexpr Output<> kNewParameter{
    {.name = "new_parameter", .help = "The parameter after the step", .updates = &kParameter}};
constexpr Output<> kNewVelocity{{.name = "new_velocity", .help = "The velocity after the step", .updates = &kVelocity}};

void fast_sgd_step(const Call& c, const Options& options) {
  sgd_step(c[kNewParameter], c[kGradient], c.find(kNewVelocity), {c[kRate], c[kMomentum], c[kDecay], c[kNesterov]},
           options);
}

void plain_sgd_step(const Plain& p) {
  const auto [parameter, velocity] =
      reference::sgd_step({p[kParameter], p.find(kVelocity).value_or(reference::Tensor{})}, p[kGradient],
                          {p[kRate], p[kMomentum], p[kDecay], p[kNesterov]});
  p.put(kNewParameter, parameter);
  if (p.call.has(kVelocity)) p.put(kNewVelocity, velocity);
}

void sgd_steps(Cases& cases) {
  for (const ConstView& parameter : cases.matrices()) {
    const ConstView gradient = cases.input('d', parameter.shape()), velocity = cases.input('v', parameter.shape());
    const auto add = [&](float rate) -> Case& {
      return cases.add().with(kParameter, parameter).with(kGradient, gradient).with(kRate, rate);
    };
    if (cases.fixed()) add(0.1F).as_recorded = [=](auto& results) { results.emplace_back(Tensor(velocity)); };
    add(0.01F).with(kVelocity, velocity).with(kMomentum, 0.9F).with(kDecay, 0.0005F);
    add(0.05F).with(kVelocity, velocity).with(kMomentum, 0.8F).with(kNesterov, true);
  }
}

Operation sgd_step_row() {
  return {
      .name = "sgd_step",
      .summary = "One step of gradient descent",
      .example = "w.npy w.npy --lr 0.1 -o y.npy",
      .inputs = {&kParameter, &kGradient, &kVelocity},
      .attributes = {&kRate, &kMomentum, &kDecay, &kNesterov},
      .outputs = {{&kNewParameter, shape_of<kParameter>}, {&kNewVelocity, shape_of<kVelocity>}},
      .fast = fast_sgd_step,
      .reference = plain_sgd_step,
      .cases = {{sgd_steps}},
  };
}

}  // namespace

std::vector<Operation> train_rows() { return {cross_entropy_row(), mean_loss_row(), sgd_step_row()}; }

}  // namespace samebits::operations
