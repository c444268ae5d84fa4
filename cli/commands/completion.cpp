// The completion scripts. Each shell gets the subcommands, their flags, and the words or files that a flag takes.
#include "cli/arguments/grammar.hpp"
#include "cli/commands/commands.hpp"

namespace samebits::cli {
namespace {

// With a backslash before each of the `special` characters.
std::string backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

// One word, in all three shells.
std::string shell_word(std::string_view text) { return '"' + backslashed(text, "\\\"$") + '"'; }

std::vector<Argument> with_help(const Subcommand& subcommand) {
  std::vector<Argument> arguments = subcommand.arguments();
  arguments.push_back({{"--help"}, "", "Print the help and exit", nullptr});
  return arguments;
}

std::string bash_case(const Subcommand& subcommand) {
  std::vector<std::string> flags;
  std::string values, otherwise = "words=";
  for (const Argument& argument : with_help(subcommand)) {
    const std::string offer = argument.takes_path() ? "paths=1" : "words=" + shell_word(joined(argument.words, " "));
    if (!argument.is_flag()) {
      otherwise = offer;
      continue;
    }
    flags.insert(flags.end(), argument.names.begin(), argument.names.end());
    if (argument.takes_value()) values += "        " + joined(argument.names, "|") + ") " + offer + " ;;\n";
  }
  return "    " + joined(subcommand.names, "|") + ")\n      case $previous in\n" + values +
         "        *) if [[ $current == -* ]]; then words=" + shell_word(joined(flags, " ")) + "; else " + otherwise +
         "; fi ;;\n      esac ;;\n";
}

std::string bash_script(const std::vector<Subcommand>& all) {
  std::string names, cases;
  for (const Subcommand& subcommand : all) {
    names += joined(subcommand.names, " ") + ' ';
    cases += bash_case(subcommand);
  }
  return R"(# bash completion for samebits
_samebits() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words= paths=
  # Bash splits --flag=value into three words.
  [[ $current != = ]] || current=
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
    words=)" +
         shell_word(names + "help --help --version") + "\n  else case ${COMP_WORDS[1]} in\n" + cases +
         R"script(  esac fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  [[ -z $paths ]] || compopt -o default
}
complete -F _samebits samebits
)script";
}

std::string zsh_specifications(const Argument& argument) {
  const std::string help = backslashed(argument.help, "[]:");
  const std::string action = argument.takes_path()    ? "_files"
                             : argument.words.empty() ? " "
                                                      : "(" + joined(argument.words, " ") + ")";
  if (!argument.is_flag()) return " \\\n      " + shell_word((argument.repeats ? "*:" : ":") + help + ':' + action);
  std::string text;
  for (const std::string& name : argument.names) {
    const std::string value =
        (name.starts_with("--") ? "=[" : "+[") + help + "]:" + argument.placeholder + ':' + action;
    text += " \\\n      " + shell_word(name + (argument.takes_value() ? value : '[' + help + ']'));
  }
  return text;
}

std::string zsh_script(const std::vector<Subcommand>& all) {
  std::string names, cases;
  for (const Subcommand& subcommand : all) {
    for (const std::string& name : subcommand.names)
      names += "    " + shell_word(name + ':' + subcommand.summary) + '\n';
    cases += "  " + joined(subcommand.names, "|") + ")\n    _arguments";
    for (const Argument& argument : with_help(subcommand)) cases += zsh_specifications(argument);
    cases += " ;;\n";
  }
  return "#compdef samebits\nif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n  local -a subcommands=(\n" + names +
         "  )\n  _describe subcommand subcommands\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n" +
         cases + "esac\n";
}

std::string fish_options(const Argument& argument) {
  std::string text;
  if (argument.is_flag()) {
    for (const std::string& name : argument.names) {
      text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    text += " -d " + shell_word(argument.help) + (argument.takes_value() ? " -r" : "");
  }
  if (!argument.words.empty()) text += " -a " + shell_word(joined(argument.words, " "));
  return text + (argument.takes_path() ? " -F" : " -f");
}

std::string fish_script(const std::vector<Subcommand>& all) {
  std::string text = "# fish completion for samebits\n";
  for (const Subcommand& subcommand : all) {
    const std::string names = joined(subcommand.names, " ");
    text += "complete -c samebits -n __fish_use_subcommand -f -a " + shell_word(names) + " -d " +
            shell_word(subcommand.summary);
    text += '\n';
    for (const Argument& argument : with_help(subcommand)) {
      text += "complete -c samebits -n " + shell_word("__fish_seen_subcommand_from " + names) + fish_options(argument) +
              '\n';
    }
  }
  return text;
}

}  // namespace

std::string completion_script(Shell shell) {
  return (shell == Shell::bash ? bash_script : shell == Shell::zsh ? zsh_script : fish_script)(subcommands());
}

}  // namespace samebits::cli
