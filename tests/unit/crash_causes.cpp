#include "tests/support/support.hpp"
#include "wine-support/logs/dialects/own_wording.hpp"
#include "wine-support/logs/dialects/wine_wording.hpp"

namespace symres::test {

BOOST_AUTO_TEST_SUITE(crash_causes_suite)

BOOST_AUTO_TEST_CASE(a_record_and_wines_words_give_the_same_cause) {
  const RuntimeAddress pc{0x401000};
  const auto from_record = [&](uint32_t code, const std::vector<uint64_t>& parameters) {
    return wine::describe(wine::cause_of_exception(code, parameters, pc));
  };
  const auto from_words = [&](const char* words) {
    return wine::describe(wine::parse_wine_wording(words, pc));
  };
  const std::string write = "access violation (page fault): write to 0x18, through a null pointer";
  BOOST_TEST(from_record(0xc0000005, {1, 0x18}) == write);
  BOOST_TEST(from_words("page fault on write access to 0x00000018") == write);
  const std::string jump = "access violation (page fault): execution at 0x401000";
  BOOST_TEST(from_record(0xc0000005, {0, 0x401000}) == jump);
  BOOST_TEST(from_words("page fault on read access to 00401000") == jump);
  BOOST_TEST(from_record(0xc0000094, {}) == "divide by zero");
  BOOST_TEST(from_words("division by zero") == "divide by zero");
  BOOST_TEST(from_words("exception 0xc0000374") == "heap corruption");
  BOOST_TEST(from_words("illegal instruction") == "illegal instruction");
}

BOOST_AUTO_TEST_CASE(the_words_of_a_summary_give_its_cause_back) {
  using namespace wine::cause;
  for (const wine::CrashCause& cause : std::vector<wine::CrashCause>{
           AccessViolation{AccessViolation::Access::execute, 0}, DivideByZero(), StackOverflow(),
           Exception{0xe0001234}, Exception{0x80000003}, CppException{"std::out_of_range", "at: 4"},
           Assertion{"a, b", "C:\\a.c", 7}, Abort{Abort::Reason::terminate}, FastFail{2}, FastFail{999},
           Unimplemented{"user32.dll", "Absent"}, MissingModule{"a.dll", true}, BadFree(), Signal{11}}) {
    const wine::CrashCause parsed = wine::parse_own_wording(wine::describe(cause));
    BOOST_TEST(parsed.index() == cause.index(), wine::describe(cause));
    BOOST_TEST(wine::describe(parsed) == wine::describe(cause));
  }
}

BOOST_AUTO_TEST_CASE(the_account_that_says_more_wins_in_either_order) {
  const std::vector<wine::CrashCause> rising = {wine::cause::Unknown(), wine::cause::Exception{0xc0000005},
                                                wine::cause::Quoted{"page fault"},
                                                wine::cause::AccessViolation{.address = 8}};
  for (size_t less = 0; less < rising.size(); ++less) {
    for (size_t more = less + 1; more < rising.size(); ++more) {
      BOOST_TEST(wine::more_specific(rising[less], rising[more]).index() == rising[more].index());
      BOOST_TEST(wine::more_specific(rising[more], rising[less]).index() == rising[more].index());
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace symres::test
