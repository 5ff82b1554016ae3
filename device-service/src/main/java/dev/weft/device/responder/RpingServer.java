package dev.weft.device.responder;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.Region;
import dev.weft.wire.rping.Advertisement;
import dev.weft.wire.rping.PingText;
import java.net.ProtocolException;

/** Reads the text that a client advertises, and writes it to the buffer that it advertises next. */
final class RpingServer implements Protocol {
  // Where the parts of its region start. The zeros are its go-ahead.
  private static final int INBOX = 0;
  private static final int ZEROS = Advertisement.LENGTH;
  private static final int TEXT = 2 * Advertisement.LENGTH;
  static final int REGION_BYTES = TEXT + PingText.MAX_SIZE;

  private enum Step {
    AWAIT_SOURCE,
    READING,
    AWAIT_SINK
  }

  private final Conversation client;
  private final Region region;
  private Step step = Step.AWAIT_SOURCE;
  private int length;

  RpingServer(Conversation client, Region region) {
    this.client = client;
    this.region = region;
    receive();
  }

  @Override
  public void onCompletion(Completion done) throws ProtocolException {
    switch (done.getOpcode()) {
      case SEND, RDMA_WRITE -> {}
      case RDMA_READ -> {
        step = Step.AWAIT_SINK;
        goAhead();
      }
      default -> onMessage(done.getByteLen());
    }
  }

  private void onMessage(int size) throws ProtocolException {
    if (size != Advertisement.LENGTH) {
      throw new ProtocolException("The client sent " + size + " bytes, but rping sends 16.");
    }
    Advertisement lent = Advertisement.decode(load(INBOX, size));
    receive();
    switch (step) {
      case AWAIT_SOURCE -> {
        length = lent.length();
        if (Integer.compareUnsigned(length, PingText.MAX_SIZE) > 0) {
          throw new ProtocolException(
              "The client offered %s bytes, but a ping has at most %d."
                  .formatted(Integer.toUnsignedString(length), PingText.MAX_SIZE));
        }
        step = Step.READING;
        transfer(SendWr.Opcode.RDMA_READ, lent);
      }
      case READING -> throw new ProtocolException("The client sent again before its go-ahead.");
      case AWAIT_SINK -> {
        length = PingText.echoLength(load(TEXT, length));
        step = Step.AWAIT_SOURCE;
        transfer(SendWr.Opcode.RDMA_WRITE, lent);
        goAhead();
        client.countAnswer(length);
      }
    }
  }

  private void receive() {
    client.postReceive(0, Conversation.sge(region, INBOX, Advertisement.LENGTH));
  }

  private void goAhead() {
    client.post(
        SendWr.newBuilder()
            .setOpcode(SendWr.Opcode.SEND)
            .addSges(Conversation.sge(region, ZEROS, Advertisement.LENGTH)));
  }

  private void transfer(SendWr.Opcode opcode, Advertisement lent) {
    client.post(
        SendWr.newBuilder()
            .setOpcode(opcode)
            .addSges(Conversation.sge(region, TEXT, length))
            .setRemoteAddress(lent.address())
            .setRkey(lent.rkey()));
  }

  private byte[] load(int offset, int count) throws ProtocolException {
    byte[] bytes = new byte[count];
    if (!region.isValid() || !region.load(offset, bytes, 0, count)) {
      throw new ProtocolException("The responder's region is gone.");
    }
    return bytes;
  }
}
