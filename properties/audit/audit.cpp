// The audit passes on the project as it is, and fails for each kind of drift.
#include "cli/audit/audit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>

#include "cli/audit/report.hpp"
#include "cli/audit/tokens.hpp"

namespace samebits::cli::audit {
namespace {

using Messages = std::vector<std::string>;

// A small document of our own, with the syntax that could mislead a reader.
const std::string kToyBend = R"(import Base
# def hidden(x: Nat) is a comment
type Box<-Item: Type> is Data:
  Box{items: List<&2,Item>, -size: Nat}

def twice(+x: Nat) -> Nat:
  Nat.add(x,x)

def repeat(~Item: Data, ~step: Item -> Item, fuel: Nat,
  -same: {twice(fuel) == fuel : Nat}, pair: Item & Item) -> Item:
  (a, b) = pair
  (step(a), repeat(~Item, ~step, fuel, same, Array.new(Item, 0n, b)))

def run() -> Nat:
  repeat(~Nat, ~twice, 3n, {==}, Pair{0n, 1n})
)";

const std::string kToyMirror = R"toy(// Mirrors toys 1.0, toy.bend: a test.
// Its imports, tokens 48489df4ccb3
namespace toy {
namespace Base = model::base;
using Step = std::function<Nat(Nat)>;

// toy.bend:3, tokens fb2dc7ce68c1
// No fast code: it is only
// a box.
template <class Item>
struct Box {
  List<Item> items;
  Nat size;
};

// toy.bend:6, tokens a328e6909af8
inline Nat twice(const Nat& x) { return Nat::add(x, x); }  // not thrice(x)

// toy.bend:9, tokens 62b1d47790b0
// Departure [omits repeat]: a loop.
template <class Item, class Step>
Item repeat(const Step& step, Nat fuel, [[maybe_unused]] Equality<Nat> same, std::pair<Item, Item> pair) {
  require(same.left() == twice(fuel), "not halve(fuel)");
  for (Nat i(0); i < fuel; i = successor(i)) pair = {step(std::move(pair.first)), Array<Item>::new_(i, pair.second)};
  return pair.first;
}

// toy.bend:14, tokens d6c425b3c639
inline Nat run() { return repeat<Nat>(&twice, Nat(3), {}, {}); }
}
)toy";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const std::size_t place = text.find(from);
  EXPECT_NE(place, std::string::npos) << from;
  return text.replace(place, from.size(), to);
}

Messages messages(const std::vector<Problem>& problems) {
  Messages lines;
  for (const Problem& problem : problems) lines.push_back(problem.subject + ' ' + problem.message);
  return lines;
}

Messages all_drift(const std::string& bend, const std::string& mirror = kToyMirror) {
  Map map = build_map({{"reference/spec/toy.hpp", 1, mirror}});
  return messages(find_drift(map.documents.at(0), bend));
}

// Without the fingerprints' messages, which any edit of the document brings.
Messages drift(const std::string& bend, const std::string& mirror = kToyMirror) {
  Messages found = all_drift(bend, mirror);
  std::erase_if(found, [](const std::string& message) { return message.find("other tokens") != std::string::npos; });
  return found;
}

Messages drift_in_bend(const std::string& from, const std::string& to) { return drift(replaced(kToyBend, from, to)); }

Messages drift_in_mirror(const std::string& from, const std::string& to) {
  return drift(kToyBend, replaced(kToyMirror, from, to));
}

TEST(Drift, AFaithfulMirrorHasNone) { EXPECT_EQ(all_drift(kToyBend), Messages{}); }

TEST(Drift, AChangeOfAnyCharacterButInCommentsAndSpacingIsReportedByDefinition) {
  const std::size_t comment = kToyBend.find('#');
  std::string subject = "toy ";
  for (std::size_t place = 0; place < kToyBend.size(); ++place) {
    for (const char* name : {"type Box", "def twice", "def repeat", "def run"}) {
      if (kToyBend.compare(place, std::strlen(name), name) == 0)
        subject = std::string("toy.") + (std::strchr(name, ' ') + 1) + ' ';
    }
    if (kToyBend[place] == ' ' || kToyBend[place] == '\n') continue;
    std::string edited = kToyBend;
    edited[place] = '7';
    const Messages found = all_drift(edited);
    const bool in_comment = comment < place && place < kToyBend.find('\n', comment);
    const bool is_named =
        std::ranges::any_of(found, [&](const std::string& message) { return message.starts_with(subject); });
    EXPECT_TRUE(in_comment ? found.empty() : is_named) << "at " << place;
  }
}

TEST(Drift, AStringCountsAndSpacingDoesNot) {
  EXPECT_EQ(all_drift(replaced(kToyBend, "Nat.add(x,x)", "Nat.add( x ,\tx )  # twice")), Messages{});
  const auto with_text = [](const char* text) { return all_drift(replaced(kToyBend, "3n", text)); };
  EXPECT_NE(with_text("\"a # b\""), with_text("\"a # c\""));
}

TEST(Drift, ADocumentMayHaveANumberBeforeEachLine) {
  for (const char* separator : {"\t", " ", ": ", ":", " | ", ". ", "\u2192"}) {
    std::string listing;
    for (const Line& line : split_lines(kToyBend)) {
      listing += "   " + std::to_string(line.number) + separator + line.text + "\r\n";
    }
    EXPECT_EQ(all_drift(listing), Messages{}) << separator;
    EXPECT_EQ(drift(replaced(listing, "Nat.add", "Nat.mul")).size(), 2U) << separator;
  }
}

TEST(Drift, MissingAndExtraDefinitionsAreFound) {
  EXPECT_EQ(drift(kToyBend + "def more() -> Nat: 0n"),
            Messages{"toy.more is at line 16 of the document, but has no mirror"});
  EXPECT_EQ(drift(kToyBend.substr(0, kToyBend.find("def run"))),
            Messages{"toy.run has a mirror, but is not in the document"});
  EXPECT_EQ(drift_in_mirror("// toy.bend:6", "inline int helper() { return 1; }\n// toy.bend:6"),
            Messages{"toy.helper has a mirror, but is not in the document"});
  EXPECT_EQ(drift(kToyBend + "def twice(x: Nat) -> Nat: x"), Messages{"toy.twice is defined again at line 16"});
}

TEST(Drift, AnotherOrderOrLineIsFound) {
  const std::string twice =
      "// toy.bend:6, tokens a328e6909af8\ninline Nat twice(const Nat& x) { return Nat::add(x, x); }";
  EXPECT_EQ(drift(kToyBend, replaced(replaced(kToyMirror, twice, ""), "// toy.bend:14", twice + "\n// toy.bend:14")),
            Messages{"toy.repeat comes after twice, but its mirror comes before"});
  EXPECT_EQ(drift_in_bend("def run", "\ndef run"), Messages{"toy.run is at line 15, but its mirror cites line 14"});
}

TEST(Drift, OtherParametersAreFound) {
  EXPECT_EQ(drift_in_bend("+x: Nat", "+x: Nat, y: Nat"),
            Messages{"toy.twice has parameters (x, y), but its mirror has (x)"});
  EXPECT_EQ(
      drift_in_mirror("const Step& step, Nat fuel", "Nat fuel, const Step& step"),
      Messages{"toy.repeat has parameters (step, fuel, same, pair), but its mirror has (fuel, step, same, pair)"});
  EXPECT_EQ(drift_in_mirror("  Nat size;\n", ""),
            Messages{"toy.Box has fields (items, size), but its mirror has (items)"});
  EXPECT_EQ(drift_in_bend("run()", "run(~Item: Data)"),
            Messages{"toy.run has the type parameter Item, but its mirror does not"});
  EXPECT_EQ(drift_in_bend("def run()", "type run is Data"),
            Messages{"toy.run is a type, but its mirror is a function"});
}

TEST(Drift, OtherCalleesAreFound) {
  EXPECT_EQ(drift_in_bend("Nat.add", "Nat.mul"), (Messages{"toy.twice calls Nat.mul, but its mirror does not",
                                                           "toy.twice does not call Nat.add, but its mirror does"}));
  EXPECT_EQ(drift_in_mirror("&twice", "nullptr"), Messages{"toy.run calls twice, but its mirror does not"});
  EXPECT_EQ(drift_in_mirror("Nat(3)", "helper(3)"), Messages{"toy.run does not call helper, but its mirror does"});
}

TEST(Drift, ADepartureExcusesExactlyWhatItNames) {
  EXPECT_EQ(drift_in_mirror(" [omits repeat]", ""), Messages{"toy.repeat calls repeat, but its mirror does not"});
  EXPECT_EQ(drift_in_mirror("[omits repeat]", "[omits repeat, Array.new] [adds run]"),
            (Messages{"toy.repeat has a mirror marked as omitting Array.new, which is not a difference",
                      "toy.repeat has a mirror marked as adding run, which is not a difference"}));
  EXPECT_EQ(drift(kToyBend, replaced(replaced(kToyMirror, "Nat(3)", "helper(3)"), "\ninline Nat run",
                                     "\n// Departure [adds helper]: why not.\ninline Nat run")),
            Messages{});
}

TEST(Drift, ADocumentThatIsCutShortNeverPasses) {
  for (std::size_t length = 0; length < kToyBend.rfind("twice") + 5; ++length) {
    EXPECT_NE(drift(kToyBend.substr(0, length)), Messages{}) << length;
  }
}

TEST(Markers, LinkADefinitionToWhatFollowsThemAndGapsAreProblems) {
  const std::string mirror = replaced(kToyMirror, "// toy.bend:14, tokens d6c425b3c639\n", "");
  const Map map = build_map({
      {"reference/spec/toy.hpp", 1, mirror},
      {"fast/a.hpp", 7, "// Stands for: toy.twice,\n// toy.gone\ntemplate <class N>\nstd::array<N, 2> doubled(N n) {"},
      {"fast/b.hpp", 3, "// Stands for: toy.run, toy.Box\nstruct Runner {"},
      {"properties/laws/a.cpp", 20, "// Covers: toy.twice, toy.Box\n// More words.\nPROPERTY(Toy, Doubles, 10) {"},
      {"properties/proofs/a.cpp", 30, "// Covers: toy.twice, toy.run\nTEST(Proof, Doubles) {"},
  });
  EXPECT_EQ(messages(map.problems), (Messages{"toy.gone is named at fast/a.hpp:7, but there is no such definition",
                                              "toy.Box has fast code, but its mirror says that it has none",
                                              "toy.repeat has no fast code, and its mirror does not say why",
                                              "toy.repeat is covered by no property or proof",
                                              "toy.run does not cite a line of its document"}));
  const std::string report = text_report(map, std::nullopt);
  for (const char* expected : {"toy.twice\n"
                               "  definition toys 1.0, toy.bend:6\n"
                               "  mirror     twice  reference/spec/toy.hpp:17\n"
                               "  fast       doubled  fast/a.hpp:10\n"
                               "  property   Toy.Doubles  properties/laws/a.cpp:22\n"
                               "  proof      Proof.Doubles  properties/proofs/a.cpp:31\n",
                               "  fast       none: it is only a box.\n", "  departure  a loop.\n",
                               "  fast       Runner  fast/b.hpp:4\n", "3 definitions and 1 type"}) {
    EXPECT_NE(report.find(expected), std::string::npos) << expected << " is not in\n" << report;
  }
}

TEST(Markers, AMapWithoutPropertiesSaysSoAndStillChecksTheRest) {
  const Map map = build_map({{"reference/spec/toy.hpp", 1, kToyMirror},
                             {"fast/toy/kernels/a.cpp", 7, "// Stands for: toy.twice, toy.run\nvoid doubled() {"}});
  EXPECT_EQ(messages(map.problems), Messages{"toy.repeat has no fast code, and its mirror does not say why"});
  EXPECT_NE(text_report(map, std::nullopt).find("built without the properties/ folder"), std::string::npos);
  EXPECT_NE(json_report(map, std::nullopt).find(R"("has_evidence":false)"), std::string::npos);
}

const std::vector<Excerpt> kToySources{
    {"reference/spec/toy.hpp", 1, kToyMirror},
    {"fast/a.hpp", 7, "// Stands for: toy.twice, toy.repeat, toy.run\nvoid doubled() {"},
    {"properties/laws/a.cpp", 20, "// Covers: toy.Box, toy.twice, toy.repeat, toy.run\nTEST(Toy, Doubles) {"}};

// The toy document, in a directory of its own.
class Audit : public testing::Test {
 protected:
  Audit() : directory_(testing::TempDir() + "samebits-audit-XXXXXX") {
    if (mkdtemp(directory_.data()) == nullptr) throw std::runtime_error("cannot make " + directory_);
    std::ofstream(path_of("toy")) << kToyBend;
  }
  ~Audit() override { std::filesystem::remove_all(directory_); }

  std::string path_of(const std::string& document) const { return directory_ + '/' + document + ".bend"; }

  // Runs the audit, and expects its status and a piece of what it prints. A bad request prints one line of error only.
  static std::string expect_run(const AuditRequest& request, int status, const std::string& piece,
                                const std::vector<Excerpt>& sources = kToySources) {
    std::ostringstream out;
    std::ostringstream err;
    EXPECT_EQ(run_audit(request, out, err, sources), status);
    std::string printed = (status == 2 ? err : out).str();
    EXPECT_NE(printed.find(piece), std::string::npos) << piece << " is not in\n" << printed;
    EXPECT_EQ((status == 2 ? out : err).str(), "");
    EXPECT_EQ(split_lines(err.str()).size(), status == 2 ? 1U : 0U);
    return printed;
  }

  const Map map_ = build_map(embedded_sources());
  std::string directory_;
};

TEST_F(Audit, EveryDefinitionHasAMirrorEvidenceAndFastCodeOrAReason) {
  EXPECT_TRUE(map_.has_evidence);
  EXPECT_EQ(text_report(map_, std::nullopt).find("built without"), std::string::npos);
  EXPECT_EQ(messages(map_.problems), Messages{});
  const std::string report = expect_run({}, 0, "It runs no test", embedded_sources());
  EXPECT_TRUE(
      report.starts_with("72 definitions and 7 types, not compared with the documents (see --spec): no problems\n"));
  EXPECT_LT(report.find("departures"), report.find("  definition "));
  expect_run({directory_, {}, true}, 0, R"({"version":1,"ok":true,)");
}

TEST_F(Audit, ShowsADefinitionOrADocumentByName) {
  expect_run({{}, "source", false}, 0, "src/tensor/permute_build.bend:111\n", embedded_sources());
  expect_run({{}, "reduction.Fact", false}, 0, "0 definitions and 1 type,", embedded_sources());
  expect_run({{}, "kernel_shape", false}, 0, "6 definitions and 1 type,", embedded_sources());
  expect_run({{}, "toy.bend", false}, 0, "3 definitions and 1 type,");
  expect_run({{}, "reduction.source", false}, 2, "NAME is 'reduction.source'", embedded_sources());
}

TEST_F(Audit, PutsTheDocumentBesideTheMirror) {
  const std::string report =
      expect_run({directory_, "twice", false}, 0,
                 "  def twice(+x: Nat) -> Nat:                                | inline Nat twice(const Nat& x) { "
                 "return Nat::add(x, x); \n"
                 "    Nat.add(x,x)                                            |       }  // not thrice(x)\n");
  EXPECT_LT(report.find("Nat.add(x,x)"), report.find("Toy.Doubles"));
  expect_run({directory_, "twice", true}, 0,
             R"json("document_text":["def twice(+x: Nat) -> Nat:","  Nat.add(x,x)"])json");
  expect_run({{}, "Box", false}, 0, "  struct Box {\n    List<Item> items;\n");
}

TEST_F(Audit, ExitsWithOneOnDrift) {
  std::ofstream(path_of("toy")) << replaced(kToyBend, "3n", "2n") << "def more() -> Nat: 0n";
  expect_run({directory_, {}, false}, 1, "PROBLEM: toy.run has other tokens than were mirrored");
  expect_run({directory_, "run", true}, 1, R"("problems":[{"subject":"toy.run")");
  expect_run({directory_, "toy", false}, 1, "PROBLEM: toy.more is at line 16");
  expect_run({directory_, "twice", false}, 0, "no problems");
  std::filesystem::remove(path_of("toy"));
  expect_run({directory_, {}, false}, 1, "there is no " + path_of("toy"));
}

TEST_F(Audit, RefusesWhatItCannotRead) {
  expect_run({path_of("toy"), {}, false}, 2, "which is not a directory");
  std::filesystem::resize_file(path_of("toy"), 1 << 20);
  expect_run({directory_, {}, false}, 2, "a document may have at most");
  std::filesystem::remove(path_of("toy"));
  std::filesystem::create_directory(path_of("toy"));
  expect_run({directory_, {}, false}, 2, "is not a regular file");
}

TEST_F(Audit, TheManualCarriesTheSameTable) {
  std::ostringstream page;
  page << std::ifstream(SAMEBITS_AUDIT_PAGE).rdbuf();
  EXPECT_TRUE(page.str().ends_with("-->\n" + markdown_tables(map_))) << "docs/audit.md is stale: run `make audit-docs`";
}

}  // namespace
}  // namespace samebits::cli::audit
