// Shapes that drawn ones do not come to: long chains, and the conditions of rarer paths.

#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

void prove_all(std::initializer_list<const char*> lines) {
  for (const char* line : lines) EXPECT_EQ(require_proved(line).excused_variants, 0) << line;
}

TEST(ChosenShapes, LongChains) {
  prove_all({"linear 1,10100 weight=16,10100", "conv 1,1100,3,3 outputs=3 kernel=3", "weight-grad 2,1,90,90 kernel=3",
             "bias-grad 3,2,130,130", "sum 70000,2 axes=0", "sum 150000 order=grouped", "max-pool 1,2,56,56 kernel=56",
             "avg-pool 1,1,150,150 kernel=150"});
}

TEST(ChosenShapes, RarerPathsOfPoolingAndSums) {
  prove_all({"max_pool2d 2,16,3 kernel_size=6,50 stride=1,9 padding=2,55",
             "avg_pool2d 2,16,3 kernel_size=6,50 stride=1,9 padding=2,55", "max-pool 1,1,6,40 kernel=3",
             "max-pool 1,1,8,50 kernel=4", "avg-pool 1,1,8,50 kernel=4", "avg-pool-grad 1,1,20,40 kernel=17 stride=2",
             "sum 16,512 axes=1", "sum 32,1024 axes=1"});
}

TEST(ChosenShapes, PlanesThatShareALaneOrTakeSeveralTurnsInIt) {
  prove_all({"avg-pool 1,530,2,3 kernel=2 stride=1", "avg-pool-grad 1,530,2,3 kernel=2 stride=1",
             "avg-pool 1,17,120,3 kernel=3 stride=2 padding=1", "max-pool 1,16,120,3 kernel=2",
             "avg-pool-grad 1,17,120,3 kernel=3 stride=2 padding=1"});
}

TEST(ChosenShapes, PointwiseLayersAndShallowProducts) {
  prove_all({"conv2d 2,4,2,45 weight=14,2,1,1 bias=14 groups=2", "conv2d 2,3,2,45 weight=3,1,1,1 bias=3 groups=3",
             "input-grad 2,3,2,45 outputs=5 fused=true", "matmul 2,13,5 other=2,5,140",
             "matmul 3,17 other=17,70 transposed=other", "matmul 3,9 other=9,70",
             "matmul 70,9 other=9,2 transposed=input"});
}

TEST(ChosenShapes, ShuffledCellsAndTapsThatAreLeftOut) {
  prove_all({"permute 500,3,3 axes=0,2,1", "conv2d 2,40,3,5 weight=40,1,1,1 bias=40 groups=40 stride=2",
             "input-grad 1,2,5,1100 outputs=3 kernel=1 stride=2", "input-grad 1,2,3,1300 kernel=1 stride=600 groups=2",
             "conv 1,2,3,1100 outputs=3 kernel=1 stride=2", "conv 9,8,5,3 outputs=2 kernel=3 stride=2 padding=1",
             "conv 9,3,1,40 outputs=5 kernel=3 padding=1 fused=true",
             "input-grad 9,3,40,1 outputs=5 kernel=3 padding=1",
             "weight-grad 3,4,1,9 outputs=5 kernel=3 padding=1 fused=true", "matmul 45,3 other=3,7",
             "linear 5,2 weight=37,2 bias=37", "matmul 2,9,4 other=2,4,20 fused=true",
             "input-grad 4,9,9,8 outputs=2 kernel=5 stride=2 fused=true"});
}

TEST(ChosenShapes, WeightGradientsWithALaneForEachRun) {
  prove_all({"weight-grad 33,1,4,5 outputs=3 kernel=3 padding=1 fused=true",
             "weight-grad 17,2,2,300 outputs=1 kernel=1",
             "conv2d_weight_grad 1,1,80,60 grad_output=1,2,40,30 weight_size=2,1,3,3 stride=2 padding=1 group=7",
             "weight-grad 32,2,3,4 kernel=2 groups=2", "weight-grad 32,1,5,9 outputs=2 kernel=4"});
}

TEST(ChosenShapes, RarerPathsOfLayers) {
  prove_all({"conv 1,2,5,5 outputs=100 kernel=3 padding=1 fused=true", "weight-grad 300,3 outputs=3",
             "input-grad 3,3,8,12 outputs=5 kernel=4 stride=4 fused=true", "weight-grad 1100,20 outputs=20",
             "weight-grad 4200,130 outputs=1", "weight-grad 1,2,4,120 outputs=16 kernel=2 stride=25 padding=1",
             "conv 5,3,2,3 outputs=2 kernel=3 padding=1", "conv 1,1,1,80 stride=3", "conv 1,1,1,80 stride=4",
             "bias-grad 512,1,1,1", "weight-grad 1,16,4,120 groups=16 kernel=2 stride=25 padding=1"});
}

}  // namespace
}  // namespace samebits::symbolic
