#include "tests/support/stores.hpp"

namespace symres::test {

// A DLL that is alone in its folder, with its PDB on a server.
struct Served : Scratch {
  Served() {
    must("mkdir build && lld-link-19 /dll /debug /nodefaultlib /noentry /pdbaltpath:eng.pdb " +
         game_file("x86_64", "engpdb.obj") + " /out:build/eng.dll && cp build/eng.dll .");
    stored = add_to_store("build/eng.pdb", pdb_key("build/eng.pdb"));
  }

  [[nodiscard]] Outcome fetch(const std::string& mode = "plain") const {
    return run("timeout 10 symres fetch eng.dll -s " + server.url(mode));
  }
  static std::string source() {
    return objects_in(must("symres addr --json -e eng.dll 'eng!eng_draw'")).at(0)["source"];
  }

  // Overwrites the first block of the object file's stream, which the PDB's headers do not cover.
  static void damage(const std::string& pdb) {
    const std::string block = must(
        "llvm-pdbutil-19 dump --streams --stream-blocks build/eng.pdb | grep -A1 'engpdb.obj' | grep -oP "
        "'Blocks: \\[\\K\\d+'");
    for (uint64_t at = 0; at < 4096; at += 8)
      patch_file(pdb, (std::stoull(block) * 4096) + at, UINT64_MAX, 8);
  }

  std::string stored;
  StoreServer server;
};

BOOST_FIXTURE_TEST_SUITE(downloads_kept_suite, Served)

BOOST_AUTO_TEST_CASE(a_damaged_download_of_full_length_is_not_kept) {
  damage(stored);
  const Outcome refused = fetch();
  BOOST_TEST((refused.status == 1 && contains(refused.err, "damaged") && cached_symbols().empty()),
             refused.err);
  must("cp build/eng.pdb " + stored);
  BOOST_TEST((fetch().status == 0 && source() == "pdb"));

  const std::string cached = std::string(trim(must("find $SYMRES_CACHE -name eng.pdb -type f")));
  damage(cached);
  BOOST_TEST((fetch().status == 0 && contents_of(cached) == contents_of(stored)));
  damage(cached);
  source();
  BOOST_TEST(cached_symbols().empty());
}

BOOST_AUTO_TEST_CASE(fetch_fails_when_a_server_does) {
  for (const char* mode : {"error", "html", "huge"}) BOOST_TEST(fetch(mode).status == 1, mode);
  const std::string text = fetch("error").out;
  BOOST_TEST((contains(text, "status 500") && !contains(text, "no server was asked")), text);
  BOOST_TEST(contains(fetch("huge").err, "16 GiB"));
  must("cp " + game_file("x86_64", "engpdb.pdb") + " " + stored);
  BOOST_TEST(fetch().status == 1);
  must("rm " + stored);
  BOOST_TEST(fetch().status == 0);
}

BOOST_AUTO_TEST_CASE(a_password_may_hold_the_separators_of_a_list) {
  must("rm " + stored);
  const std::string url = replaced(server.url("error"), "://", "://me:open;ses*ame@");
  for (const std::string& command : {"symres fetch -v eng.dll -s " + quote("srv*" + url + ";store"),
                                     "SYMRES_SYMBOLS=" + quote(url) + " symres fetch -v eng.dll"}) {
    write_file("requests.log", "");
    const Outcome outcome = run(command + " 2>&1");
    BOOST_TEST(
        (!contains(outcome.out, "open") && !contains(outcome.out, "ses") && !contains(outcome.out, "ame@")),
        outcome.out);
    // This is me:open;ses*ame in Base64.
    BOOST_TEST(contains(contents_of("requests.log"), "bWU6b3BlbjtzZXMqYW1l"), outcome.out);
  }
}

BOOST_AUTO_TEST_CASE(a_url_without_its_scheme_keeps_its_password_hidden) {
  const std::string shown = must("symres info eng.dll -s 'srv*me:sesame@127.0.0.1:1/x' 2>&1");
  BOOST_TEST(
      (contains(shown, "127.0.0.1:1/x: a server's URL must start with http") && !contains(shown, "sesame")),
      shown);
}

BOOST_AUTO_TEST_CASE(the_cache_deletes_only_what_symres_wrote) {
  const std::string own_files = "cd $SYMRES_CACHE && find . -type f | sort";
  must("mkdir -p $SYMRES_CACHE/{symbols/eng.pdb/" + pdb_key("build/eng.pdb") +
       ",indexes,drafts} && cd $SYMRES_CACHE && touch $(echo symbols/*/*)/eng.pdb symbols/notes "
       "indexes/a.txt drafts/b.txt");
  const std::string before = must(own_files);
  BOOST_TEST(split(before, "\n").size() == 4);
  BOOST_TEST(fetch().status == 0);
  must("SYMRES_CACHE_SIZE=1 symres index eng.dll");
  BOOST_TEST(must(own_files) != before);
  must("symres cache clear");
  BOOST_TEST(must(own_files) == before);
}

BOOST_AUTO_TEST_CASE(index_fails_when_the_cache_is_unusable) {
  const Outcome outcome = run("TMPDIR=$PWD SYMRES_CACHE=/proc/none symres index build/eng.dll");
  BOOST_TEST((outcome.status == 1 && outcome.out.empty() && contains(outcome.err, "/proc/none")),
             outcome.err);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
