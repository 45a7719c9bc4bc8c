#include <csignal>

#include "core/net/url.hpp"
#include "tests/support/stores.hpp"

namespace symres::test {
namespace {

std::string server_option(const std::string& url) { return "-s " + quote("srv*" + url); }

}  // namespace

// A DLL that is alone in its folder, with its PDB in the store.
struct Stored : Scratch {
  std::string pdb = store(build());
  uint64_t inside = first_call_in(disassemble("llvm-objdump-19", "eng.dll"), "eng_draw").address;

  static std::string store(const std::string& file) { return add_to_store(file, pdb_key(file)); }
  static std::string build(const std::string& name = "eng") {
    must(
        fmt::format("mkdir -p build && lld-link-19 /dll /debug /nodefaultlib /noentry "
                    "/pdbaltpath:'Q:\\out\\{0}.pdb' {1} /out:build/{0}.dll && cp build/{0}.dll .",
                    name, game_file("x86_64", "engpdb.obj")));
    return fmt::format("build/{}.pdb", name);
  }

  [[nodiscard]] Outcome ask(const std::string& options, const std::string& variables = "") const {
    return run(fmt::format("{} symres addr --json -e eng.dll {} {:x}", variables, options, inside));
  }
  void check_found(const std::string& options, const std::string& variables = "") const {
    const Outcome outcome = ask(options, variables);
    BOOST_TEST(chain_of(objects_in(outcome.out).at(0)) == marked("eng_draw", "game/eng.cpp"),
               options << " " << variables << ": " << outcome.out);
    BOOST_TEST(outcome.err.empty(), outcome.err);
  }
  // One warning, an answer from the exports, and nothing kept.
  void check_refused(const std::string& options, const std::string& why) const {
    const Outcome outcome = ask(options, "SYMRES_NETWORK_TIMEOUT=1 timeout 20");
    BOOST_TEST((outcome.status == 0 && split(outcome.err, "\n").size() == 1 && contains(outcome.err, why)),
               options << ": " << outcome.err);
    BOOST_TEST(objects_in(outcome.out).at(0)["source"] == "export");
    BOOST_TEST(cached_symbols().empty());
  }
};

BOOST_FIXTURE_TEST_SUITE(servers_suite, Stored)

BOOST_AUTO_TEST_CASE(every_way_to_name_a_server_downloads_once) {
  const StoreServer server;
  const std::string url = server.url();
  must("mkdir -p .config/symres && printf '\\357\\273\\277# mine\\r\\n Symbols = \"srv*" + url +
       "\"\\r\\n' >config");
  const std::vector<std::pair<std::string, std::string>> ways = {
      {server_option(url), ""},
      {"-s " + url + "/", ""},
      {"", "SYMRES_SYMBOLS='store/none*;SRV*" + url + "'"},
      {"", R"(_NT_SYMBOL_PATH='cache*;symsrv*symsrv.dll*C:\symbols*)" + url + "'"},
      {server_option(server.url("redirect")), ""},
      {server_option(server.url("gzip")), ""},
      {"-s http://symbols.invalid/plain", "http_proxy=" + server.base()},
      {"", "cp config .config/symres &&"}};
  must("mkdir 'store/none*'");
  for (const auto& [options, variables] : ways) {
    check_found(options, variables);
    BOOST_TEST((!StoreServer::take_requests().empty() && cached_symbols().size() == 1));
    check_found(options + " --offline", variables);
    BOOST_TEST(StoreServer::take_requests().empty());
    must("symres cache clear");
  }
  BOOST_TEST(contains(ask("--offline").out, "\"source\":\"export\""));
  BOOST_TEST(contains(must("symres modules -e eng.dll"), "`symres fetch`"));
  BOOST_TEST(StoreServer::take_requests().empty());

  check_found(server_option("downstream*" + url));
  BOOST_TEST(
      (contents_of(replaced(pdb, "store", "downstream")) == contents_of(pdb) && cached_symbols().empty()));
}

BOOST_AUTO_TEST_CASE(every_form_of_a_store_works_on_disk_and_served) {
  const StoreServer server;
  const std::string folder(folder_of(pdb));
  const std::string cabinet = fmt::format("(cd {} && gcab -cz eng.pd_ eng.pdb && rm eng.pdb)", folder);
  for (const std::string& change :
       {fmt::format("mv {} {}", folder, to_lower(folder)), cabinet,
        fmt::format("rm {} && printf 'PATH:%s\\r\\n' $PWD/build/eng.pdb >{}/file.ptr", pdb, folder),
        std::string("mkdir store/en && mv store/eng.pdb store/en && touch store/index2.txt")})
    BOOST_TEST_CONTEXT(change) {
      must("rm -r store");
      store("build/eng.pdb");
      must(change);
      for (const std::string& options :
           {server_option("store"), std::string("-s store"), server_option(server.url())}) {
        check_found(options);
        must("symres cache clear");
      }
    }
}

BOOST_AUTO_TEST_CASE(a_faulty_server_costs_one_warning_and_leaves_nothing) {
  const StoreServer server;
  const std::map<std::string, std::string> why = {
      {"error", "status 500"}, {"html", "web page"}, {"loop", "redirects"},    {"local", "protocol"},
      {"silent", "too slow"},  {"drip", "too slow"}, {"half", "partial file"}, {"cut", "truncated"}};
  for (const auto& [mode, words] : why) check_refused(server_option(server.url(mode)), words);
  std::string down;
  {
    const StoreServer gone;
    down = gone.url();
  }
  check_refused(server_option(down), "onnect");
  // None of that was remembered, and the next server is still asked.
  BOOST_TEST(
      contains(ask(server_option(down) + " " + server_option(server.url())).out, "\"source\":\"pdb\""));
  must("symres cache clear");

  const std::string options = server_option(server.url());
  const std::string folder(folder_of(pdb));
  must("cp " + game_file("i686", "engpdb.pdb") + " " + pdb);
  check_refused(options, "another build");
  must(fmt::format("cd {} && head -c 100000000 /dev/zero >eng.pdb && gcab -cz eng.pd_ eng.pdb && rm eng.pdb",
                   folder));
  check_refused(options, "claims to expand");
  must(fmt::format("mkfifo fifo && cd {} && rm eng.pd_ && echo PATH:$OLDPWD/fifo >file.ptr", folder));
  check_refused(options, "no file on this machine");
  write_file(folder + "/file.ptr", "PATH:" + down + "/eng.pdb");
  check_refused(options, "another server");
}

BOOST_AUTO_TEST_CASE(a_miss_is_remembered_until_fetch_asks_again) {
  const StoreServer server;
  const std::string options = server_option(server.url());
  must("mv store later");
  BOOST_TEST((ask(options).err.empty() && !StoreServer::take_requests().empty()));
  must("mv later store");
  BOOST_TEST(contains(ask(options + " -v").err, "/eng.pdb: not found: as it said a short while ago"));
  BOOST_TEST(StoreServer::take_requests().empty());
  BOOST_TEST(objects_in(must("symres fetch --json eng.dll " + options)).at(0)["status"] == "pdb");
  BOOST_TEST(objects_in(must("symres cache list --json")).at(0)["name"] == "eng.pdb");
}

BOOST_AUTO_TEST_CASE(certificates_are_checked_and_passwords_stay_unsaid) {
  must(
      "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout "
      "key -out certificate");
  const StoreServer server("certificate key");
  const std::string options = server_option(replaced(server.url(), "://", "://me:secret@") + "?token=secret");
  check_refused(options, "certificate");
  for (const char* command : {"info -v", "info --json", "fetch -v", "modules -v -e"}) {
    const Outcome outcome = run(fmt::format("symres {} eng.dll {}", command, options));
    BOOST_TEST(!contains(outcome.out + outcome.err, "secret"), outcome.out << outcome.err);
  }
  check_found(options, "SSL_CERT_FILE=certificate");
  BOOST_TEST(contains(StoreServer::take_requests().at(0), "eng.pdb?token=secret Basic bWU6c2VjcmV0"));
  BOOST_TEST(net::without_credentials("a https://u:p/q@h/x?k=1 http://g/y") == "a https://h/x http://g/y");
}

BOOST_AUTO_TEST_CASE(names_from_a_binary_stay_inside_the_server_and_the_cache) {
  const StoreServer server;
  const std::string dll = contents_of("eng.dll");
  const std::string recorded = "Q:\\out\\eng.pdb";
  for (std::string name : {"../../../x.pdb", "..", "a?b#c@d%2f.pdb", "//h:1/e\n\x1b.pdb"}) {
    must(fmt::format("install -D {} store/{}/{}/{} || true", pdb, quote(base_name(name)), pdb_key(pdb),
                     quote(base_name(name))));
    name.resize(recorded.size(), '\0');
    write_file("eng.dll", replaced(dll, recorded, name));
    const Outcome outcome = ask(server_option(server.url()) + " -v");
    BOOST_TEST((outcome.status == 0 && !contains(outcome.err, "\x1b")));
    BOOST_TEST(contains(outcome.out, "\"source\":\"pdb\"") == !name.starts_with(std::string("..\0", 3)),
               outcome.err);
    for (const std::string& request : StoreServer::take_requests())
      BOOST_TEST((request.starts_with("/plain/") && !contains(request, "/../") &&
                  request.find_first_of("?#@") == std::string::npos),
                 request);
  }
  for (const std::string& path : cached_symbols())
    BOOST_TEST((path.starts_with("./symbols/") && split(path, "/").size() == 5), path);
}

BOOST_AUTO_TEST_CASE(the_cache_survives_kills_and_crowds_and_keeps_its_limit) {
  const StoreServer server;
  {
    Conversation dripping("symres fetch eng.dll " + server_option(server.url("drip")));
    // The download has begun once the process holds a file in the cache that is not empty.
    wait_until(
        fmt::format(R"(find /proc/{}/fd -lname "$(pwd -P)/.cache/*" -exec test -s {{}} \; -print | grep .)",
                    dripping.pid()));
    ::kill(dripping.pid(), SIGKILL);
  }
  BOOST_TEST(cached_symbols().empty());
  const std::string crowd = must(fmt::format(
      "for i in $(seq 8); do symres fetch --json eng.dll {} & done 2>&1; wait", server_option(server.url())));
  BOOST_TEST((objects_in(crowd).size() == 8 && !contains(crowd, "warning") && !contains(crowd, "export")),
             crowd);
  BOOST_REQUIRE(cached_symbols().size() == 1);
  BOOST_TEST(contents_of(".cache/" + cached_symbols().front()) == contents_of(pdb));

  // This server answers only when two requests are open at once.
  for (const std::string& file : {build("one"), build("two")}) store(file);
  must(fmt::format("SYMRES_CACHE_SIZE={} symres fetch one.dll two.dll {}",
                   (contents_of(pdb).size() * 2) + 9000, server_option(server.url("together"))));
  BOOST_TEST((cached_symbols().size() == 2 && !contains(join(cached_symbols(), " "), "eng.pdb")),
             join(cached_symbols(), " "));

  write_file(".cache/mine", "");
  must("symres cache clear");
  BOOST_TEST(cached_symbols() == Strings{"./mine"});
}

BOOST_AUTO_TEST_CASE(a_full_or_read_only_cache_does_not_stop_the_command) {
  const StoreServer server;
  must("mkdir small spare");
  for (const char* mount : {"size=4k", "ro"}) {
    check_found(
        server_option(server.url()),
        fmt::format(
            R"(TMPDIR=$PWD/spare SYMRES_CACHE=small unshare -rm sh -c 'mount -t tmpfs -o {} none small && exec "$@"' -)",
            mount));
    must("rm -r spare/*");
  }
}

BOOST_AUTO_TEST_CASE(without_a_download_no_network_library_is_loaded) {
  const StoreServer server;
  const auto libraries = [&] {
    return ask(server_option(server.url()), "LD_DEBUG=files DEBUGINFOD_URLS=" + server.url()).err;
  };
  BOOST_TEST(contains(libraries(), "libcurl"));
  const std::string later = libraries();
  for (const char* library : {"libcurl", "libmspack", "libdebuginfod"}) BOOST_TEST(!contains(later, library));
}

BOOST_AUTO_TEST_CASE(a_real_debuginfod_serves_elf_and_shares_its_cache_with_gdb) {
  must("mkdir served && gcc -g -O1 $SRC/native_stack.c -o served/program && strip -o program served/program");
  const std::string port = must(
      "python3 -c 'import socket; s = socket.socket(); s.bind((\"127.0.0.1\", 0)); print(s.getsockname()[1], "
      "end=\"\")'");
  const std::string url = "http://127.0.0.1:" + port;
  const std::string question =
      fmt::format("symres addr --json -e program {:x}", symbols_by("nm", "served/program").at("outer"));
  {
    Conversation server("debuginfod -vvv -F -d :memory: -p " + port + " served");
    server.await("atype=ED");
    // It logs a file before it has committed it to its database.
    const std::string id = must("readelf -n program | awk '/Build ID/ {printf \"%s\", $3}'");
    wait_until(fmt::format(
        "python3 -c 'import urllib.request as r; r.urlopen(\"{}/buildid/{}/debuginfo\").read()'", url, id));
    const Json answer = objects_in(must("DEBUGINFOD_URLS=" + url + " " + question)).at(0);
    BOOST_TEST((answer["symbol"] == "outer" && answer["source"] == "dwarf"), answer);
    ::kill(server.pid(), SIGTERM);
  }
  BOOST_TEST(contains(must("DEBUGINFOD_URLS=" + url +
                           " gdb -nx -batch -iex 'set debuginfod enabled on' program -ex 'info line outer'"),
                      "native_stack.c"));
  must("rm -r .debuginfod");
  const Outcome down = run("DEBUGINFOD_URLS=" + replaced(url, "://", "://me:secret@") + " " + question);
  BOOST_TEST((down.status == 0 && split(down.err, "\n").size() == 1 && !contains(down.err, "secret")),
             down.err);
}

// The real server reads only ELF.
BOOST_AUTO_TEST_CASE(debuginfods_protocol_serves_a_pe_and_its_faults_leave_nothing) {
  const StoreServer server;
  must(
      "x86_64-w64-mingw32-g++ -O2 -g -shared -Wl,--build-id $SRC/game/eng.cpp -o build/mingw.dll && "
      "x86_64-w64-mingw32-strip -o mingw.dll build/mingw.dll");
  const std::string id = must("objdump -p mingw.dll | awk '/RSDS/ {printf \"%s\", $4}'");
  const std::string place = "store/buildid/" + id + "/debuginfo";
  const auto ask_by = [&](const std::string& mode) {
    return run("SYMRES_NETWORK_TIMEOUT=1 DEBUGINFOD_URLS=" + server.url(mode) +
               " timeout 20 symres sym --json -e mingw.dll eng_draw");
  };
  must("install -D " + game_file("x86_64", "eng.dll") + " " + place);
  for (const char* mode : {"plain", "html", "silent", "cut"}) {
    const Outcome outcome = ask_by(mode);
    BOOST_TEST((split(outcome.err, "\n").size() == 1 && contains(outcome.out, "\"export\"")),
               mode << ": " << outcome.err);
    BOOST_TEST(must("find .debuginfod -name 'debuginfo*'").empty());
  }
  must("cp build/mingw.dll " + place);
  BOOST_TEST(objects_in(ask_by("plain").out).at(0)["source"] == "dwarf");
}

BOOST_AUTO_TEST_CASE(a_breakpad_file_serves_beside_the_image_from_a_server_and_alone) {
  const uint64_t offset = inside & 0xffff;
  const std::string text = fmt::format(
      "MODULE windows x86_64 {0} eng.pdb\nINFO CODE_ID 0 eng.dll\nFILE 0 C:\\src\\my eng.cpp\nFILE 7 "
      "mesh.hpp\nINLINE_ORIGIN 3 eng::weigh(int)\n"
      "INLINE_ORIGIN 4 eng::fetch(int) const\nFUNC m {1:x} 8 0 eng::draw(int const*, int)\nINLINE 0 35 0 3 "
      "{2:x} 4\nINLINE 1 19 0 4 {2:x} 2\n"
      "{1:x} 2 34 0\n{2:x} 2 12 7\nPUBLIC 1000 0 first\nFUNC 1010 1 0 <name omitted>\n",
      pdb_key(pdb), offset - 2, offset);
  const std::string chain = "eng::fetch mesh.hpp:12 < eng::weigh my eng.cpp:19 < eng::draw my eng.cpp:35";
  write_file("eng.sym", "\xef\xbb\xbf" + replaced(text, "\n", "\r\n"));
  const Json answer = look_up("-e eng.dll", inside);
  BOOST_TEST((chain_of(answer) == chain && answer["source"] == "breakpad" &&
              answer["symbol"] == "eng::draw(int const*, int)"),
             answer);
  BOOST_TEST(chain_of(look_up("-e eng.sym", offset)) == chain);
  BOOST_TEST(look_up("-e eng.sym", 0x1010)["symbol"].is_null());
  BOOST_TEST(objects_in(must("symres sym --json -e eng.dll eng::draw")).size() == 1);
  // In the older form an origin has a file, and a call has none.
  write_file(
      "old.sym",
      fmt::format("MODULE windows x86_64 {} eng.pdb\nFILE 0 a.cpp\nFILE 1 b.hpp\nFILE 2 c.hpp\nINLINE_ORIGIN "
                  "3 1 middle()\nINLINE_ORIGIN 4 2 inner()\nFUNC 1000 10 0 outer()\nINLINE 0 35 3 1004 "
                  "8\nINLINE 1 19 4 1004 2 1008 2\n1000 4 34 0\n1004 8 12 2\n",
                  pdb_key(pdb)));
  BOOST_TEST(chain_of(look_up("-e old.sym", 0x1008)) == "inner c.hpp:12 < middle b.hpp:19 < outer a.cpp:35");
  write_file("eng.sym", replaced(text, pdb_key(pdb), std::string(33, '1')));
  BOOST_TEST(contains(ask("").err, "eng.sym: not used for eng.dll: it is for another build"));

  const StoreServer server;
  must("rm eng.sym " + pdb);
  write_file(std::string(folder_of(pdb)) + "/eng.sym", text);
  BOOST_TEST(chain_of(look_up("-e eng.dll " + server_option(server.url()), inside)) == chain);

  // An ELF's id is the start of its build-id, with three fields swapped.
  must("gcc -O1 -s -Wl,--build-id=0x00112233445566778899aabbccddeeff01020304 $SRC/native_stack.c -o program");
  write_file(
      "program.sym",
      fmt::format("MODULE Linux x86_64 33221100554477668899AABBCCDDEEFF0 program\nFUNC {:x} 4 0 start\n",
                  text_section_of("program").start));
  BOOST_TEST(look_up("-e program", text_section_of("program").start)["symbol"] == "start");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace symres::test
