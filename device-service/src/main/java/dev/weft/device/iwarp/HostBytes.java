package dev.weft.device.iwarp;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;

/** What the host gives a stream to send ahead of the first FPDU: its MPA frame. */
final class HostBytes {
  private ByteString all = ByteString.EMPTY;
  private int sent;
  private int dmaAckDue;

  /** Queues the bytes of a TX_DATA, for which the host waits for a TX_DMA_ACK. */
  void addData(ByteString bytes) {
    add(bytes);
    dmaAckDue += bytes.size();
  }

  void add(ByteString bytes) {
    all = all.concat(bytes);
  }

  /** How many have been sent or are due. */
  int size() {
    return all.size();
  }

  boolean areSent() {
    return sent == all.size();
  }

  byte[] sent() {
    return all.substring(0, sent).toByteArray();
  }

  /** Copies out the next ones, and returns how many. */
  int next(ByteBuffer to, int start, int limit) {
    int length = Math.min(limit, all.size() - sent);
    all.substring(sent, sent + length).copyTo(to.slice(start, length));
    sent += length;
    return length;
  }

  /** Returns how many to acknowledge to the host now, which is none until all are sent. */
  int takeDmaAck() {
    int due = areSent() ? dmaAckDue : 0;
    dmaAckDue -= due;
    return due;
  }
}
