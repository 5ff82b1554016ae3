package dev.weft.device.responder;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.Region;

/** Sends each message back from the slot that it arrived in. A work request's id is its slot. */
final class Echo implements Protocol {
  /** Twice what a client may have unanswered, since an echo can arrive before it completes here. */
  static final int SLOTS = 32;

  private static final int SLOT_BYTES = 64 * 1024;
  static final int REGION_BYTES = SLOTS * SLOT_BYTES;

  private final Conversation client;
  private final Region slots;

  Echo(Conversation client, Region slots) {
    this.client = client;
    this.slots = slots;
    for (int slot = 0; slot < SLOTS; slot++) {
      receiveInto(slot);
    }
  }

  @Override
  public void onCompletion(Completion done) {
    int slot = (int) done.getWrId();
    if (done.getOpcode() == Completion.Opcode.SEND) {
      receiveInto(slot);
      return;
    }
    client.post(
        SendWr.newBuilder()
            .setWrId(slot)
            .setOpcode(SendWr.Opcode.SEND)
            .addSges(Conversation.sge(slots, slot * SLOT_BYTES, done.getByteLen())));
    client.countAnswer(done.getByteLen());
  }

  private void receiveInto(int slot) {
    client.postReceive(slot, Conversation.sge(slots, slot * SLOT_BYTES, SLOT_BYTES));
  }
}
