#include "tests/support/support.hpp"

namespace symres::test {

BOOST_FIXTURE_TEST_SUITE(layers_suite, Scratch)

BOOST_AUTO_TEST_CASE(configuring_fails_on_an_include_against_the_layers) {
  must("mkdir tree; cd " SYMRES_SOURCE_DIR
       "; cp -r CMakeLists.txt cmake core wine-support cli plugin-lldb gdb-python \"$OLDPWD/tree\"");
  const std::string configure = "cmake -S tree -B build -G Ninja -DBUILD_TESTING=OFF";
  must(configure);
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"core/pe/extra.cpp", "#include \"core/resolve/module.hpp\"", "reaches outside"},
      {"core/protocol/extra.hpp", "#  include <core/base/text.hpp>", "reaches outside"},
      {"wine-support/logs/text/extra.cpp", "#include \"wine-support/logs/annotator.hpp\"", "reaches outside"},
      {"wine-support/perf/extra.hpp", "#include \"wine-support/perf/../logs/annotator.hpp\"",
       "reaches outside"},
      {"cli/output/extra.cpp", "#include \"cli/commands/command.hpp\"", "reaches outside"},
      {"plugin-lldb/extra.cpp", "#include \"wine-support/debugger/engine.hpp\"", "reaches outside"},
      {"cli/extra.cpp", "", "are in no layer"}};
  for (const auto& [file, text, complaint] : mistakes) {
    write_file("tree/" + file, text + "\n");
    const Outcome outcome = run(configure + " 2>&1 | tr -s ' \\n' ' '");
    BOOST_TEST((outcome.status != 0 && contains(outcome.out, complaint) && contains(outcome.out, file)),
               outcome.out);
    must("rm tree/" + file);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
