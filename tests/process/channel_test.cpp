#include "tuner/process/channel.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <thread>

namespace warptune {
namespace {

class ChannelPair : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets_.data()), 0);
    sender_.emplace(FileDescriptor(sockets_[0]));
    receiver_.emplace(FileDescriptor(sockets_[1]));
  }

  /// Sends the start of a message that claims to have `size` bytes, and none of those bytes.
  void send_header(std::uint64_t size) { ASSERT_EQ(write(sockets_[0], &size, sizeof size), 8); }

  std::array<int, 2> sockets_{};
  std::optional<Channel> sender_, receiver_;
  std::string received_;
};

TEST_F(ChannelPair, KeepsMessagesWholeAndInOrder) {
  const std::array<std::string, 3> messages{"first", "", std::string("a\0b", 3)};
  for (const std::string& message : messages) ASSERT_EQ(sender_->send(message), Transfer::Done);
  for (const std::string& message : messages) {
    ASSERT_EQ(receiver_->receive(received_), Transfer::Done);
    EXPECT_EQ(received_, message);
  }
}

TEST_F(ChannelPair, CarriesAMessageThatIsLargerThanTheSocketsBuffer) {
  std::string message(8 << 20, '\0');
  for (std::size_t i = 0; i < message.size(); i += 997) message[i] = static_cast<char>(i);
  const std::jthread sending([&] { EXPECT_EQ(sender_->send(message), Transfer::Done); });
  ASSERT_EQ(receiver_->receive(received_), Transfer::Done);
  EXPECT_TRUE(received_ == message);
}

TEST_F(ChannelPair, DeliversWhatWasSentBeforeTheOtherEndClosed) {
  sender_->send("last");
  sender_.reset();
  EXPECT_EQ(receiver_->receive(received_), Transfer::Done);
  EXPECT_EQ(received_, "last");
  EXPECT_EQ(receiver_->receive(received_), Transfer::Closed);
}

TEST_F(ChannelPair, SendingToAClosedEndRaisesNoSignal) {
  receiver_.reset();
  EXPECT_EQ(sender_->send("anything"), Transfer::Closed);
}

TEST_F(ChannelPair, AMessageThatIsCutShortIsNotDelivered) {
  send_header(100);
  sender_.reset();
  EXPECT_EQ(receiver_->receive(received_), Transfer::Closed);
}

TEST_F(ChannelPair, AnImpossibleSizeIsNotAllocated) {
  send_header(std::uint64_t{1} << 60);
  EXPECT_EQ(receiver_->receive(received_), Transfer::Closed);
}

TEST_F(ChannelPair, TheStopConditionEndsAWaitInEitherDirection) {
  int asked = 0;
  EXPECT_EQ(sender_->receive(received_, [&] { return ++asked == 3; }), Transfer::Stopped);
  EXPECT_EQ(asked, 3);
  EXPECT_EQ(receiver_->send(std::string(32 << 20, 'x'), [] { return true; }), Transfer::Stopped);
}

TEST_F(ChannelPair, AMessageThatHasArrivedIsReadEvenAfterTheDeadline) {
  sender_->send("in time");
  EXPECT_EQ(receiver_->receive(received_, [] { return true; }), Transfer::Done);
  EXPECT_EQ(received_, "in time");
}

}  // namespace
}  // namespace warptune
