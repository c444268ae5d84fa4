// Just enough lexing for both languages: words, and the marks between them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace samebits::cli::audit {

struct Line {
  int number = 0;
  std::string text;
};

struct Token {
  std::string text;
  int line = 0;
  bool starts_line = false;
  bool joined = false;  // no space lies between it and the token before

  bool is_name() const;
};

enum class Language { kBend, kCpp };

std::vector<Line> split_lines(std::string_view text, int first_number = 1);
std::string trimmed(std::string_view text);
std::string joined(const std::vector<std::string>& words);  // with commas

// Drops comments and preprocessor lines, and in C++ string literals too. In Bend a dotted name is one token.
class Tokens {
 public:
  Tokens(const std::vector<Line>& lines, Language language);

  std::size_t size() const { return tokens_.size(); }

  // An empty token outside the text, so that looking behind or ahead needs no check.
  const Token& operator[](std::size_t place) const { return place < size() ? tokens_[place] : outside_; }
  bool is(std::size_t place, std::string_view text) const { return (*this)[place].text == text; }
  bool is_one_of(std::size_t place, std::initializer_list<std::string_view> texts) const;

  // The place after the token at `place`, or after the whole (), [] or {} group that it opens.
  std::size_t skip(std::size_t place) const;

  // The place after C++ template arguments that open at `place`; `place` itself if none do.
  std::size_t skip_angles(std::size_t place) const;

 private:
  std::vector<Token> tokens_;
  Token outside_;
};

}  // namespace samebits::cli::audit
